/* What the exponentials share. Each writes its result as fraction * 2^n, and holds n as
   `shifted` = n + ROUNDER. */

/* The result must be normal. */
HELPER real scale_normal(real fraction, real shifted)
{
    return as_real(as_bits(fraction) + (as_bits(shifted) << MANTISSA_WIDTH));
}

/* Overflows and underflows correctly, for |n| below 2 * (BIAS - 1). */
HELPER real scale_in_two_steps(real fraction, real shifted)
{
    bits both = as_bits(shifted) + 2 * BIAS;
    bits first = (both << (MANTISSA_WIDTH - 1)) & EXPONENT_MASK;
    return fraction * as_real(first) * as_real((both << MANTISSA_WIDTH) - first);
}

/* The result's binary logarithm is about x / doubling, in this function and the next two. */
HELPER bool is_extreme(real x, real doubling) { return !(magnitude(x) < (BIAS - 3) * doubling); }

HELPER real scale_extreme(real fraction, real shifted, real x, real doubling)
{
    real result = scale_in_two_steps(fraction, shifted);
    return magnitude(x) > 1.5f * BIAS * doubling ? (x > 0 ? INFINITE : 0) : result;
}

HELPER real scale(real fraction, real shifted, real x, real doubling)
{
    real result = scale_normal(fraction, shifted);
    if (UNLIKELY(is_extreme(x, doubling)))
        result = scale_extreme(fraction, shifted, x, doubling);
    return result;
}

/* x = n log(2) + rest */
#define exp_argument TYPED(exp_argument)
typedef struct {
    real shifted, rest;
} exp_argument;

HELPER exp_argument reduce_by_ln2(real x)
{
    real shifted = mul_add(x, (real)M_LOG2E, ROUNDER), n = shifted - ROUNDER;
    return (exp_argument){shifted, mul_add(n, -LN2_PART1, mul_add(n, -LN2_PART0, x))};
}

HELPER real expm1_near_zero(real r) { return mul_add(r * r, expm1_tail(r), r); }

/* e^x - 1, where 2^n is normal. */
HELPER real expm1_moderate(exp_argument x)
{
    real power = scale_normal((real)1, x.shifted);
    return mul_add(power, expm1_near_zero(x.rest), power - 1);
}
