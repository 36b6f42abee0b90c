/* Sine, cosine and tangent. The usual path comes first and is the same text in each function, so
   that sin and cos of one argument share it. */
#include "real.h"

#include "angle.h"
#include "pair.h"

#include "huge_angle.h"

HELPER real sine_of_rest(angle x) { return x.rest * sin_ratio(x.rest * x.rest); }
HELPER real cosine_of_rest(angle x) { return cos_near_zero(x.rest * x.rest); }

HELPER real sine(angle x)
{
    return sine_in_quadrant(sine_of_rest(x), cosine_of_rest(x), x.quadrant);
}

HELPER real cosine(angle x)
{
    return cosine_in_quadrant(sine_of_rest(x), cosine_of_rest(x), x.quadrant);
}

HELPER real tangent(angle x)
{
    real square = x.rest * x.rest;
    real above = x.rest * tan_ratio_above(square);
    return tangent_in_quadrant(above, tan_ratio_below(square), x.quadrant);
}

HELPER bool is_huge(real x) { return magnitude(x) > LARGEST_ORDINARY_ANGLE; }

/* sin(x + quadrants * pi/2) */
OUT_OF_LINE real sine_of_huge(real x, uint quadrants)
{
    angle reduced = reduce_huge(magnitude(x));
    bits quadrant = (x < 0 ? -reduced.quadrant : reduced.quadrant) + quadrants;
    return sine((angle){flip_sign(reduced.rest, as_bits(x)), quadrant});
}

OUT_OF_LINE real tangent_of_huge(real x)
{
    return flip_sign(tangent(reduce_huge(magnitude(x))), as_bits(x));
}

BUILTIN real sin(real x)
{
    real result = sine(reduce_ordinary(x));
    if (UNLIKELY(is_huge(x)))
        result = sine_of_huge(x, 0);
    return result;
}

BUILTIN real cos(real x)
{
    real result = cosine(reduce_ordinary(x));
    if (UNLIKELY(is_huge(x)))
        result = sine_of_huge(x, 1);
    return result;
}

BUILTIN real sincos(real x, real *cos_x)
{
    angle reduced = reduce_ordinary(x);
    real first = sine(reduced), second = cosine(reduced);
    if (UNLIKELY(is_huge(x))) {
        first = sine_of_huge(x, 0);
        second = sine_of_huge(x, 1);
    }
    *cos_x = second;
    return first;
}

BUILTIN real tan(real x)
{
    real result = tangent(reduce_ordinary(x));
    if (UNLIKELY(is_huge(x)))
        result = tangent_of_huge(x);
    return result;
}

#if IS_FLOAT
#include __FILE_NAME__
#endif
