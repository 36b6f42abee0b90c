/* The `half_` and `native_` functions, on short polynomials. The `half_` ones keep every special
   case. The `native_` ones have no branch, and docs/math.md gives the ranges in which they hold. */
#include "real.h"

#include "angle.h"
#include "estimate.h"
#include "exp.h"
#include "log.h"

#define LOG2_10 ((float)(M_LN10 / M_LN2))
#define LOG10_2 ((float)(M_LN2 / M_LN10))

BUILTIN float half_divide(float x, float y) { return x / y; }
BUILTIN float half_recip(float x) { return 1 / x; }
BUILTIN float half_sqrt(float x) { return square_root(x); }

HELPER float rsqrt_roughly(float x)
{
    /* Halving the exponent and mantissa together leaves x * seed^2 between 3/4 and 27/32. */
    float seed = as_float(0x5f200000 - (as_uint(x) >> 1));
    return seed * rsqrt_correction(x * seed * seed);
}

BUILTIN float native_divide(float x, float y) { return divide_quickly(x, y); }
BUILTIN float native_recip(float x) { return divide_quickly(1, x); }
BUILTIN float native_sqrt(float x) { return sqrt_quickly(x); }
BUILTIN float native_rsqrt(float x) { return FERROCL_HAS_ESTIMATES ? rsqrt_quickly(x) : rsqrt_roughly(x); }

BUILTIN float half_rsqrt(float x)
{
    float result = rsqrt_roughly(x);
    if (UNLIKELY(!is_positive_normal(x)))
        result = 1 / square_root(x);
    return result;
}

BUILTIN float half_exp2(float x)
{
    float shifted = x + ROUNDER;
    return scale(exp2_roughly(x - (shifted - ROUNDER)), shifted, x, 1.0f);
}

BUILTIN float half_exp(float x) { return half_exp2(x * M_LOG2E_F); }
BUILTIN float half_exp10(float x) { return half_exp2(x * LOG2_10); }

BUILTIN float native_exp2(float x)
{
    /* The exponent fields of the two limits are those of 0 and of infinity. */
    x = at_most(at_least(x, -127.0f), 128.0f);
    float shifted = x + (ROUNDER + BIAS);
    float power = as_float(as_uint(shifted) << MANTISSA_WIDTH);
    return exp2_roughly(x - (shifted - (ROUNDER + BIAS))) * power;
}

BUILTIN float native_exp(float x) { return native_exp2(x * M_LOG2E_F); }
BUILTIN float native_exp10(float x) { return native_exp2(x * LOG2_10); }

HELPER float log2_roughly(log_argument x)
{
    float f = x.mantissa - 1;
    return mul_add(f, log2_ratio_roughly(f), x.exponent);
}

BUILTIN float half_log2(float x) { return log2_roughly(split(x)); }
BUILTIN float half_log(float x) { return half_log2(x) * M_LN2_F; }
BUILTIN float half_log10(float x) { return half_log2(x) * LOG10_2; }

BUILTIN float native_log2(float x) { return log2_roughly(split_normal(x, ALL_INTEGERS + BIAS)); }
BUILTIN float native_log(float x) { return native_log2(x) * M_LN2_F; }
BUILTIN float native_log10(float x) { return native_log2(x) * LOG10_2; }

/* The logarithm's error is multiplied by up to 128, so the rough one will not do. */
BUILTIN float half_powr(float x, float y) { return half_exp2(y * log2(x)); }

BUILTIN float native_powr(float x, float y)
{
    return native_exp2(y * (x == 0 ? -INFINITY : native_log2(x)));
}

/* These three need be accurate only up to 2^16. A huge angle counts as 0, and infinity as NaN. */
#define HALF_CIRCULAR(name, in_quadrant)                                                           \
    BUILTIN float name(float x)                                                                    \
    {                                                                                              \
        angle reduced = reduce_ordinary(magnitude(x) > LARGEST_ORDINARY_ANGLE ? x * 0 : x);        \
        float square = reduced.rest * reduced.rest;                                                \
        float sine = reduced.rest * sin_ratio_roughly(square);                                     \
        return in_quadrant(sine, cos_roughly(square), reduced.quadrant);                           \
    }
HALF_CIRCULAR(half_sin, sine_in_quadrant)
HALF_CIRCULAR(half_cos, cosine_in_quadrant)
HALF_CIRCULAR(half_tan, tangent_in_quadrant)

/* The angle in turns, from -1/2 to 1/2. It is inexact for a large x, but never out of range. */
HELPER float part_of_turn(float x)
{
    float turns = x * (M_1_PI_F / 2);
    return turns - nearest_integer(turns);
}

BUILTIN float native_sin(float x)
{
    float turns = part_of_turn(x);
    return turns * sin_ratio_of_turns(turns * turns);
}

BUILTIN float native_cos(float x)
{
    float turns = part_of_turn(x);
    return cos_of_turns(turns * turns);
}

/* A quotient of the two above would have its poles in the wrong places. */
BUILTIN float native_tan(float x) { return half_tan(x); }
