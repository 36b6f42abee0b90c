/* Functions of a number's exponent and digits. */
#include "real.h"

HELPER bool is_finite_nonzero(real x) { return (magnitude(x) < INFINITE) & (x != 0); }

/* Scales a denormal up to a normal number. */
HELPER real normalized(real x) { return x * (magnitude(x) < SMALLEST_NORMAL ? ALL_INTEGERS : 1); }

HELPER int exponent_of(real x)
{
    int field = (int)((as_bits(normalized(x)) & EXPONENT_MASK) >> MANTISSA_WIDTH);
    return field - (magnitude(x) < SMALLEST_NORMAL ? BIAS + MANTISSA_WIDTH : BIAS);
}

BUILTIN real frexp(real x, int *exponent)
{
    real fraction = as_real((as_bits(normalized(x)) & ~EXPONENT_MASK) | as_bits((real)0.5f));
    *exponent = is_finite_nonzero(x) ? exponent_of(x) + 1 : 0;
    return is_finite_nonzero(x) ? fraction : x;
}

BUILTIN int ilogb(real x)
{
    int special = x == 0 ? FP_ILOGB0 : is_nan(x) ? FP_ILOGBNAN : INT_MAX;
    return is_finite_nonzero(x) ? exponent_of(x) : special;
}

BUILTIN real logb(real x)
{
    real special = x == 0 ? -INFINITE : x * x;
    return is_finite_nonzero(x) ? (real)exponent_of(x) : special;
}

/* The largest step comes last. If an earlier one rounds, the result is 0 or infinite anyway. */
BUILTIN real ldexp(real x, int n)
{
    real steps[3];
#pragma unroll
    for (int i = 0; i < 3; i++) {
        int step = __builtin_elementwise_min(__builtin_elementwise_max(n, 1 - BIAS), BIAS);
        steps[i] = as_real((bits)(uint)(step + BIAS) << MANTISSA_WIDTH);
        n -= step;
    }
    return x * steps[2] * steps[1] * steps[0];
}

BUILTIN real nextafter(real x, real y)
{
    real neighbour = as_real(as_bits(x) + ((x < y) == (x > 0) ? 1 : -1));
    real result = x == 0 ? with_sign_of(as_real(1), y) : neighbour;
    return is_nan(x) | is_nan(y) ? x + y : x == y ? y : result;
}

BUILTIN real nan(bits code)
{
    return as_real(EXPONENT_MASK | (bits)1 << (MANTISSA_WIDTH - 1) | (code & MANTISSA_MASK));
}

#if IS_FLOAT
#include __FILE_NAME__
#endif
