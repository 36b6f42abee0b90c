/* Square and cube roots. */
#include "real.h"

#include "exp.h"
#include "log.h"

BUILTIN real sqrt(real x) { return square_root(x); }
BUILTIN real rsqrt(real x) { return 1 / square_root(x); }

BUILTIN real cbrt(real x)
{
    const real third = (real)(1.0 / 3);
    log_argument parts = split(magnitude(x));
    real shifted = mul_add(parts.exponent, third, ROUNDER);
    real left_over = mul_add(shifted - ROUNDER, (real)-3, parts.exponent);
    real w = scale_normal(parts.mantissa, left_over + ROUNDER);

    /* Newton's steps for the inverse root need no division. */
    real inverse = inverse_cbrt_seed(w);
#pragma unroll
    for (int step = 0; step < BY_PRECISION(1, 2); step++)
        inverse *= mul_add(w * -third * inverse, inverse * inverse, 4 * third);
    real slope = inverse * inverse, root = w * slope;
    root = mul_add(mul_add(root * root, -root, w), slope * third, root);

    real result = flip_sign(scale_normal(root, shifted), as_bits(x));
    return magnitude(parts.exponent) < INFINITE ? result : x + x;
}

BUILTIN real hypot(real x, real y)
{
    real sum = mul_add(x, x, y * y), unit = 1;
    if (UNLIKELY(!((sum > SMALLEST_NORMAL / EPSILON) & (sum < INFINITE)))) {
        const real large = BY_PRECISION(0x1p100f, 0x1p600);
        real factor = sum < 1 ? large : 1 / large, a = x * factor, b = y * factor;
        unit = sum < 1 ? 1 / large : large;
        bool infinite = (magnitude(x) == INFINITE) | (magnitude(y) == INFINITE);
        sum = infinite ? INFINITE : mul_add(a, a, b * b);
    }
    return square_root(sum) * unit;
}

#if IS_FLOAT
#include __FILE_NAME__
#endif
