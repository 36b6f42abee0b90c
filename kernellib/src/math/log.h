/* What the logarithms share. */

/* x = mantissa * 2^exponent, with the mantissa between sqrt(1/2) and sqrt(2). */
#define log_argument TYPED(log_argument)
typedef struct {
    real mantissa, exponent;
} log_argument;

/* `x` is positive and normal. `bias` is ALL_INTEGERS + BIAS, plus what to take off the exponent. */
HELPER log_argument split_normal(real x, real bias)
{
    bits lowest = as_bits((real)M_SQRT1_2);
    bits moved = as_bits(x) + (as_bits((real)1) - lowest);
    real biased = as_real((moved >> MANTISSA_WIDTH) | as_bits(ALL_INTEGERS));
    return (log_argument){as_real((moved & MANTISSA_MASK) + lowest), biased - bias};
}

/* Where log(x) is infinite or NaN, the exponent is that value, and the mantissa stays in range.
   So the special cases come out of the usual arithmetic. */
HELPER log_argument split(real x)
{
    real bias = ALL_INTEGERS + BIAS;
    if (UNLIKELY(!is_positive_normal(x))) {
        bias = x > 0 ? bias + MANTISSA_WIDTH : NOT_A_NUMBER;
        bias = x == 0 ? INFINITE : bias;
        bias = x == INFINITE ? -INFINITE : bias;
        x *= ALL_INTEGERS;
    }
    return split_normal(x, bias);
}

/* log(mantissa) = leading + factor * series, where `leading` is exact and most of the sum. */
#define log_terms TYPED(log_terms)
typedef struct {
    real leading, factor, series;
} log_terms;

HELPER log_terms expand_log(real mantissa, bool finely)
{
    real f = mantissa - 1;
#if IS_FLOAT
    return (log_terms){f, f * f, finely ? log_tail_finely(f) : log_tail(f)};
#else
    /* A polynomial in f would need twenty terms. The logarithm is 2 atanh(s), and 2s = f - sf. */
    real s = f / (mantissa + 1), square = s * s;
    return (log_terms){f, s, mul_add(square, log_tail(square), -f)};
#endif
}

/* log(1 + x) + doublings * log(2) */
HELPER real log_of_one_plus(real x, real doublings)
{
    real sum = 1 + x;
    log_argument parts = split_normal(sum, ALL_INTEGERS + BIAS - doublings);
    log_terms terms = expand_log(parts.mantissa, true);
    /* Past the limit the quotient counts for nothing, and could be denormal. */
    real lost = (x - (sum - 1)) / at_most(sum, (real)0x1p100f);
    real small = mul_add(terms.factor, terms.series, mul_add(parts.exponent, LN2_PART1, lost));
    real result = mul_add(parts.exponent, LN2_PART0, terms.leading + small);
    if (UNLIKELY(!is_positive_normal(sum)))
        result = sum == 0 ? -INFINITE : sum < 0 ? NOT_A_NUMBER : sum;
    return result;
}
