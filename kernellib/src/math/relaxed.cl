/* What programs built with -cl-unsafe-math-optimizations call instead of the float functions of the
   same names. Stored binaries refer to these, so none may be renamed or removed. */
#include "real.h"

#include "estimate.h"

BUILTIN float __ferrocl_relaxed_divide(float x, float y) { return divide_quickly(x, y); }
BUILTIN float __ferrocl_relaxed_sqrt(float x) { return sqrt_quickly(x); }
BUILTIN float __ferrocl_relaxed_rsqrt(float x) { return rsqrt_quickly(x); }
BUILTIN float __ferrocl_relaxed_sin(float x) { return native_sin(x); }
BUILTIN float __ferrocl_relaxed_cos(float x) { return native_cos(x); }

BUILTIN float __ferrocl_relaxed_sincos(float x, float *cos_x)
{
    *cos_x = native_cos(x);
    return native_sin(x);
}

BUILTIN float __ferrocl_relaxed_powr(float x, float y) { return exp2(y * log2(x)); }

BUILTIN float __ferrocl_relaxed_pow(float x, float y)
{
    float result = exp2(y * log2(magnitude(x)));
    if (UNLIKELY(x <= 0)) {
        bool odd = (nearest_integer(y) == y) & (nearest_integer(0.5f * y) != 0.5f * y);
        result = y == 0 ? 1 : flip_sign(result, odd ? as_bits(x) : 0);
    }
    return y == 2 ? x * x : result;
}
