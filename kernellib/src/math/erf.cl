/* The error function and its complement, each one rational function over the whole range. */
#include "real.h"

#include "exp.h"
#include "pair.h"

BUILTIN real erf(real x)
{
    /* Past the limit the quotient grows with x, and is cut off at 1. */
    real square = x * x < ERF_SQUARE_LIMIT ? x * x : ERF_SQUARE_LIMIT;
    real result = x * erf_ratio_above(square) / erf_ratio_below(square);
    return at_least(at_most(result, (real)1), (real)-1);
}

BUILTIN real erfc(real x)
{
    real a = magnitude(at_least(at_most(x, ERFC_LIMIT), (real)-7));
    pair exponent = wide_product(a, -a);
    exp_argument reduced = reduce_by_ln2(exponent.high);
    real ratio = erfc_ratio_above(a) / erfc_ratio_below(a);
    real fraction = exp_near_zero(reduced.rest + exponent.low) * ratio;
    real tail = scale_in_two_steps(fraction, reduced.shifted);
    return x < 0 ? 2 - tail : tail;
}

#if IS_FLOAT
#include __FILE_NAME__
#endif
