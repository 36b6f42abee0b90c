/* Sine, cosine and tangent of multiples of pi, whose reduction is exact at any size. */
#include "real.h"

#include "angle.h"

#define direction TYPED(direction)
typedef struct {
    real sine, cosine;
} direction;

HELPER direction after_half_turns(real x)
{
    real a = magnitude(x), within_turn = mul_add(nearest_integer(0.5f * a), (real)-2, a);
    real shifted = mul_add(within_turn, (real)2, ROUNDER);
    real r = mul_add(shifted - ROUNDER, (real)-0.5f, within_turn), square = r * r;
    real sine = r * sinpi_ratio(square), cosine = cospi_near_zero(square);
    /* Adding 0 makes a zero positive. */
    return (direction){flip_sign(sine_in_quadrant(sine, cosine, as_bits(shifted)) + 0, as_bits(x)),
                       cosine_in_quadrant(sine, cosine, as_bits(shifted)) + 0};
}

BUILTIN real sinpi(real x) { return after_half_turns(x).sine; }
BUILTIN real cospi(real x) { return after_half_turns(x).cosine; }

BUILTIN real tanpi(real x)
{
    direction d = after_half_turns(x);
    return d.sine / d.cosine;
}

#if IS_FLOAT
#include __FILE_NAME__
#endif
