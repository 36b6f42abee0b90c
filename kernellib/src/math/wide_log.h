/* A logarithm accurate enough to be multiplied by a thousand and exponentiated. Needs pair.h and
   log.h. */

/* log2(x). `low` may be as much as a hundredth of `high`. Special cases are in `high`. */
HELPER pair wide_log2(real x)
{
    log_argument parts = split(x);
    real f = parts.mantissa - 1, inverse = 1 / (parts.mantissa + 1);

    /* The logarithm of the mantissa is 2 atanh(s + s_rest). */
    real s = f * inverse;
    real s_rest = cancelling_mul_add(-s, f, mul_add(s, (real)-2, f)) * inverse;
    const real slope = 2 * (real)M_LOG2E;
    pair linear = wide_product(s, slope), square = wide_product(s, s);
    pair sum = ordered_sum(parts.exponent, linear.high);
    real low = mul_add(s, 2 * LOG2E_REST, linear.low + sum.low);
    low = mul_add(s_rest, mul_add(square.high, slope, slope), low);
#if IS_FLOAT
    return (pair){sum.high, mul_add(s * square.high, pow_log_tail(square.high), low)};
#else
    /* Double's exponents are eight times as large, so the cubic term needs its error too. */
    pair cube = wide_product(square.high, s), cubic = wide_product(cube.high, POW_CUBIC);
    sum = ordered_sum(sum.high, cubic.high);
    low += mul_add(mul_add(square.low, s, cube.low), POW_CUBIC, cubic.low + sum.low);
    return (pair){sum.high, mul_add(cube.high, pow_log_tail(square.high), low)};
#endif
}
