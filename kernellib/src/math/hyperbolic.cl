/* Hyperbolic functions. */
#include "real.h"

#include "exp.h"

/* (e^a + sign * e^-a) / 2, by the addition theorem for a = n log(2) + r. It needs no division. */
HELPER real half_sum_of_exponentials(real a, real sign)
{
    exp_argument reduced = reduce_by_ln2(a);
    real r = reduced.rest, square = r * r;
    real sinh_r = mul_add(r * square, sinh_tail(square), r);
    real cosh_r_less_one = square * cosh_tail(square);

    bits exponent = as_bits(reduced.shifted) << MANTISSA_WIDTH;
    real up = as_real(as_bits((real)0.5f) + exponent);
    real down = as_real(as_bits(0.5f * sign) - exponent);
    real same = up + down, other = up - down;
    real result = same + mul_add(other, sinh_r, same * cosh_r_less_one);
    if (UNLIKELY(is_extreme(a, (real)M_LN2))) {
        real fraction = 1 + (sinh_r + cosh_r_less_one);
        result = scale_extreme(fraction, reduced.shifted - 1, a, (real)M_LN2);
    }
    return result;
}

BUILTIN real sinh(real x)
{
    return flip_sign(half_sum_of_exponentials(magnitude(x), (real)-1), as_bits(x));
}

BUILTIN real cosh(real x) { return half_sum_of_exponentials(magnitude(x), (real)1); }

BUILTIN real tanh(real x)
{
    /* The result is 1 well before the limit. */
    real a = at_most(magnitude(x), (real)24);
    real grown = expm1_moderate(reduce_by_ln2(a + a));
    return flip_sign(grown / (grown + 2), as_bits(x));
}

#if IS_FLOAT
#include __FILE_NAME__
#endif
