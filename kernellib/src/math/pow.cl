/* Powers, as 2^(y log2(x)) with the exponent in more than working precision. */
#include "real.h"

#include "exp.h"
#include "log.h"
#include "pair.h"
#include "wide_log.h"

/* Less than 1, since an estimate may be a hundredth too small. */
#define DOUBLING ((real)0.98f)

#define power TYPED(power)
typedef struct {
    real fraction, shifted;
    /* Near the result's binary logarithm, and right where that is infinite or NaN. */
    real estimate;
} power;

/* 2^(y * logarithm + small) */
HELPER power raise(real y, real logarithm, real small)
{
    real exponent = mul_add(y, logarithm, small), shifted = exponent + ROUNDER;
    real rest = cancelling_mul_add(y, logarithm, ROUNDER - shifted) + small;
    return (power){exp2_near_zero_finely(rest), shifted, y * logarithm};
}

HELPER real value_of(power p) { return scale(p.fraction, p.shifted, p.estimate, DOUBLING); }

/* |x|^(y + y_rest) */
HELPER real raise_magnitude(real x, real y, real y_rest)
{
    pair logarithm = wide_log2(magnitude(x));
    real small = mul_add(y, logarithm.low, y_rest * (logarithm.high + logarithm.low));
    power p = raise(y, logarithm.high, small);
    return value_of(p);
}

BUILTIN real powr(real x, real y)
{
    pair logarithm = wide_log2(x);
    power p = raise(y, logarithm.high, y * logarithm.low);
    return value_of(p);
}

BUILTIN real pow(real x, real y)
{
    real a = magnitude(x);
    pair logarithm = wide_log2(a);
    power p = raise(y, logarithm.high, y * logarithm.low);
    real result = scale_normal(p.fraction, p.shifted);
    if (UNLIKELY(is_extreme(p.estimate, DOUBLING) | (x < 0))) {
        bool whole = nearest_integer(y) == y;
        bool odd = whole & (nearest_integer(0.5f * y) != 0.5f * y);
        result = scale_extreme(p.fraction, p.shifted, p.estimate, DOUBLING);
        result = (y == 0) | (x == 1) | ((a == 1) & whole) ? 1 : result;
        result = flip_sign(result, odd ? as_bits(x) : 0);
        result = (x < 0) & (a < INFINITE) & !whole ? NOT_A_NUMBER : result;
    }
    /* Squares are often written this way, and with a constant exponent the rest folds away. */
    return y == 2 ? x * x : result;
}

/* `n` exactly, which a float alone cannot hold. */
HELPER pair TYPED(widen)(int n)
{
#if IS_FLOAT
    return ordered_sum((real)(n & ~0xff), (real)(n & 0xff));
#else
    return (pair){n, 0};
#endif
}

HELPER real negative_if_odd(real result, real x, int n)
{
    return flip_sign(result, as_bits(x) & ((bits)n << (WIDTH - 1)));
}

BUILTIN real pown(real x, int n)
{
    pair y = TYPED(widen)(n);
    real result = negative_if_odd(raise_magnitude(x, y.high, y.low), x, n);
    return n == 0 ? 1 : n == 2 ? x * x : result;
}

BUILTIN real rootn(real x, int n)
{
    pair degree = TYPED(widen)(n);
    real y = 1 / degree.high;
    real y_rest = y * mul_add(-y, degree.low, cancelling_mul_add(-y, degree.high, (real)1));
    real result = negative_if_odd(raise_magnitude(x, y, y_rest), x, n);
    return (n == 0) | ((x < 0) & !(n & 1)) ? NOT_A_NUMBER : result;
}

#if IS_FLOAT
#include __FILE_NAME__
#endif
