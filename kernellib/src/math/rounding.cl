/* Rounding to integers, and what it leaves over. */
#include "real.h"

BUILTIN real rint(real x) { return nearest_integer(x); }
BUILTIN real trunc(real x) { return integer_part(x); }

BUILTIN real floor(real x)
{
#if FERROCL_HAS_ROUNDING
    return __builtin_elementwise_floor(x);
#else
    real nearest = nearest_integer(x);
    return nearest - (nearest > x ? (real)1 : 0);
#endif
}

BUILTIN real ceil(real x)
{
#if FERROCL_HAS_ROUNDING
    return __builtin_elementwise_ceil(x);
#else
    return -floor(-x);
#endif
}

/* Adding a full half would carry the number just below 1/2 up to 1. */
BUILTIN real round(real x) { return integer_part(x + with_sign_of(0.5f - EPSILON / 4, x)); }

BUILTIN real fract(real x, real *whole)
{
    real below = floor(x);
    *whole = below;
    real result = at_most(x - below, 1 - EPSILON / 2);
    return (x == 0) | (magnitude(x) == INFINITE) ? with_sign_of((real)0, x) : result;
}

BUILTIN real modf(real x, real *whole)
{
    real integer = integer_part(x);
    *whole = integer;
    return with_sign_of(x == integer ? 0 : x - integer, x);
}

#if IS_FLOAT
#include __FILE_NAME__
#endif
