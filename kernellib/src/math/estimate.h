/* Division and roots of floats, from the CPU's estimates where those pay. One step of Newton's
   method gives a NaN at zero and at infinity, where the estimate itself is right. */
#pragma once

#include "primitives.h"

#if FERROCL_HAS_ESTIMATES

HELPER float unless_nan(float refined, float first) { return refined == refined ? refined : first; }

/* The step works on the remainder, so a quotient that is a float comes out exactly. */
HELPER float divide_quickly(float x, float y)
{
    float inverse = __ferrocl_estimate_recip(y), first = x * inverse;
    return unless_nan(mul_add(mul_add(-y, first, x), inverse, first), first);
}

HELPER float rsqrt_quickly(float x)
{
    float first = __ferrocl_estimate_rsqrt(x), error = mul_add(-(x * first), first, 1.0f);
    return unless_nan(mul_add(0.5f * first, error, first), first);
}

/* The remainder x - root^2 could underflow, so the step takes what rounding cost `root` instead. */
HELPER float sqrt_quickly(float x)
{
    float inverse = __ferrocl_estimate_rsqrt(x), root = x * inverse;
    float error = mul_add(-root, inverse, 1.0f), lost = mul_add(x, inverse, -root);
    float refined = mul_add(mul_add(root, error, lost), 0.5f, root);
    return (root != root) & (inverse == inverse) ? x : refined;
}

#else

HELPER float divide_quickly(float x, float y) { return x / y; }
HELPER float rsqrt_quickly(float x) { return 1 / square_root(x); }
HELPER float sqrt_quickly(float x) { return square_root(x); }

#endif
