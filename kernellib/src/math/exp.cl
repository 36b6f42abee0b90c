/* Exponentials. */
#include "real.h"

#include "exp.h"

BUILTIN real exp(real x)
{
    exp_argument reduced = reduce_by_ln2(x);
    /* The shorter `exp_near_zero` would do for OpenCL, but programs compare with a libm's result. */
    return scale(1 + expm1_near_zero(reduced.rest), reduced.shifted, x, (real)M_LN2);
}

BUILTIN real exp2(real x)
{
    real shifted = x + ROUNDER;
    return scale(exp2_near_zero(x - (shifted - ROUNDER)), shifted, x, (real)1);
}

BUILTIN real exp10(real x)
{
    real shifted = mul_add(x, (real)(M_LN10 / M_LN2), ROUNDER), n = shifted - ROUNDER;
    real rest = mul_add(n, -LOG10_2_PART1, mul_add(n, -LOG10_2_PART0, x));
    return scale(exp10_near_zero(rest), shifted, x, LOG10_2_PART0);
}

BUILTIN real expm1(real x)
{
    exp_argument reduced = reduce_by_ln2(x);
    real result = expm1_moderate(reduced);
    if (UNLIKELY(is_extreme(x, (real)M_LN2))) {
        real fraction = 1 + expm1_near_zero(reduced.rest);
        result = scale_extreme(fraction, reduced.shifted, x, (real)M_LN2) - 1;
    }
    return with_sign_of(result, x);
}

#if IS_FLOAT
#include __FILE_NAME__
#endif
