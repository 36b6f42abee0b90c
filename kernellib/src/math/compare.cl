/* Signs, minima and maxima. */
#include "real.h"

BUILTIN real fabs(real x) { return magnitude(x); }
BUILTIN real copysign(real x, real y) { return with_sign_of(x, y); }
BUILTIN real fmin(real x, real y) { return BY_PRECISION(__builtin_fminf, __builtin_fmin)(x, y); }
BUILTIN real fmax(real x, real y) { return BY_PRECISION(__builtin_fmaxf, __builtin_fmax)(x, y); }
BUILTIN real fdim(real x, real y) { return x <= y ? 0 : x - y; }

BUILTIN real maxmag(real x, real y)
{
    return magnitude(x) > magnitude(y) ? x : magnitude(y) > magnitude(x) ? y : fmax(x, y);
}

BUILTIN real minmag(real x, real y)
{
    return magnitude(x) < magnitude(y) ? x : magnitude(y) < magnitude(x) ? y : fmin(x, y);
}

#if IS_FLOAT
#include __FILE_NAME__
#endif
