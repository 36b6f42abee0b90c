/* Inverse circular functions, in radians or, where `over_pi` is set, in half turns. */
#include "real.h"

#define HALF_TURN (over_pi ? (real)1 : (real)M_PI)

/* asin(|x|) if |x| <= 1/2, and otherwise acos(|x|) / 2. */
HELPER real small_arc(real x, bool over_pi)
{
    real a = magnitude(x), folded = mul_add(a, (real)-0.5f, (real)0.5f);
    real square = at_most(a * a, folded), s = a > 0.5f ? square_root(folded) : a;
    if (!over_pi)
        return mul_add(s * square, asin_tail(square), s);
    real small = mul_add(square * (real)M_1_PI, asin_tail(square), INVERSE_PI_REST);
    return mul_add(s, (real)M_1_PI, s * small);
}

HELPER real arc_sine(real x, bool over_pi)
{
    real arc = small_arc(x, over_pi);
    return flip_sign(magnitude(x) > 0.5f ? mul_add(arc, (real)-2, HALF_TURN / 2) : arc, as_bits(x));
}

HELPER real arc_cosine(real x, bool over_pi)
{
    real arc = flip_sign(small_arc(x, over_pi), as_bits(x));
    real steep = mul_add(arc, (real)2, x < 0 ? HALF_TURN : 0);
    return magnitude(x) > 0.5f ? steep : HALF_TURN / 2 - arc;
}

/* The angle whose tangent, or if `steep` whose cotangent, is `ratio`, from 0 to 1. */
HELPER real first_quadrant_arc(real ratio, bool steep, bool over_pi)
{
    real factor = atan_ratio(ratio * ratio), rounded_off = steep ? -PI_REST / 2 : 0;
    real arc = over_pi ? ratio * factor * (real)M_1_PI : mul_add(ratio, factor, rounded_off);
    return steep ? HALF_TURN / 2 - arc : arc;
}

HELPER real arc_tangent(real x, bool over_pi)
{
    real a = magnitude(x), ratio = at_most(a, (real)1) / at_least(a, (real)1);
    return flip_sign(first_quadrant_arc(ratio, a > 1, over_pi), as_bits(x));
}

HELPER real arc_of_point(real y, real x, bool over_pi)
{
    real across = magnitude(x), up = magnitude(y);
    real ratio = at_most(up, across) / at_least(across, up);
    real arc = first_quadrant_arc(ratio, up > across, over_pi);
    /* Zeros and infinities have no ratio, and diagonals deserve an exact answer. */
    arc = up == across ? (up == 0 ? 0 : HALF_TURN / 4) : arc;
    return flip_sign(is_negative(x) ? HALF_TURN - arc : arc, as_bits(y));
}

BUILTIN real asin(real x) { return arc_sine(x, false); }
BUILTIN real asinpi(real x) { return arc_sine(x, true); }
BUILTIN real acos(real x) { return arc_cosine(x, false); }
BUILTIN real acospi(real x) { return arc_cosine(x, true); }
BUILTIN real atan(real x) { return arc_tangent(x, false); }
BUILTIN real atanpi(real x) { return arc_tangent(x, true); }
BUILTIN real atan2(real y, real x) { return arc_of_point(y, x, false); }
BUILTIN real atan2pi(real y, real x) { return arc_of_point(y, x, true); }

#if IS_FLOAT
#include __FILE_NAME__
#endif
