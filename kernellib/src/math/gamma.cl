/* The gamma function and its logarithm. Negative arguments are reflected:
   gamma(-a) = -pi / (sinpi(a) a!). */
#include "real.h"

#include "exp.h"
#include "log.h"
#include "pair.h"
#include "wide_log.h"

/* Below this gamma(x) rounds to 1 / x. */
#define TINY (EPSILON / 8)

/* log2((a + GAMMA_SHIFT)^(a + 1/2) / e^a), which is all of a! but a rational factor. */
HELPER pair log2_of_growth(real a)
{
    pair base = exact_sum(a, (real)GAMMA_SHIFT), exponent = exact_sum(a, (real)0.5f);
    pair logarithm = wide_log2(base.high);
    logarithm.low = mul_add(base.low / base.high, (real)M_LOG2E, logarithm.low);
    logarithm = ordered_sum(logarithm.high, logarithm.low);

    pair gain = wide_product(exponent.high, logarithm.high);
    pair loss = wide_product(a, (real)M_LOG2E), net = ordered_sum(gain.high, -loss.high);
    real low = mul_add(exponent.low, logarithm.high, gain.low);
    low = mul_add(exponent.high, logarithm.low, low);
    return (pair){net.high, net.low + low - mul_add(a, LOG2E_REST, loss.low)};
}

BUILTIN real tgamma(real x)
{
    real a = at_most(magnitude(x), GAMMA_LIMIT);
    real above = gamma_ratio_above(a), below = gamma_ratio_below(a);
    real factor = (x < 0 ? (real)M_PI * below : above) / (x < 0 ? sinpi(x) * above : a * below);

    pair growth = log2_of_growth(a);
    real high = flip_sign(growth.high, as_bits(x)), shifted = high + ROUNDER;
    real rest = high - (shifted - ROUNDER) + flip_sign(growth.low, as_bits(x));
    real result = scale_in_two_steps(exp2_near_zero_finely(rest) * factor, shifted);

    /* Rounding makes the small factorials exact. */
    real at_integer = x < 0 ? NOT_A_NUMBER : nearest_integer(result);
    result = nearest_integer(x) == x ? at_integer : result;
    return a < TINY ? 1 / x : result;
}

HELPER real lgamma_of_positive(real a)
{
    real log_a = log(a), inverse = 1 / a;
    real rest = mul_add(inverse, stirling_tail(inverse * inverse), (real)(HALF_LOG_TWO_PI - 0.5));
    real large = mul_add(a - 0.5f, log_a - 1, rest);

    /* The zeros at 1 and 2 are factors, which keeps the relative error small near them. */
    real t = a < 1 ? a : a - 1, zeros = (a - 1) * (a < 1 ? a : a - 2);
    real small = zeros * lgamma_ratio_above(t) / lgamma_ratio_below(t) - (a < 1 ? log_a : 0);
    return a < STIRLING_START ? small + 0 : large;
}

BUILTIN real lgamma_r(real x, int *sign)
{
    real a = magnitude(x), result = lgamma_of_positive(a);
    *sign = x > 0;
    if (UNLIKELY(x < 0)) {
        real sine = sinpi(x);
        real reflected = -log(magnitude(sine) * a * (real)M_1_PI) - result;
        result = nearest_integer(x) == x ? INFINITE : a < TINY ? result : reflected;
        *sign = (sine > 0) - (sine < 0);
    }
    return result;
}

BUILTIN real lgamma(real x)
{
    int sign;
    return lgamma_r(x, &sign);
}

#if IS_FLOAT
#include __FILE_NAME__
#endif
