/* Exact remainders. */
#include "real.h"

#include "pair.h"

/* Below this a quotient's product with the divisor can be subtracted exactly. */
#if FERROCL_HAS_FMA
#define QUOTIENT_LIMIT BY_PRECISION(0x1p22f, 0x1p30)
#else
#define QUOTIENT_LIMIT BY_PRECISION(0x1p11f, 0x1p26)
#endif
/* remquo gives seven bits of the quotient. */
#define QUOTIENT_MODULUS 128

/* a modulo b by long division, for any a and b without sign. */
OUT_OF_LINE real long_remainder(real a, real b)
{
    if (!((a < INFINITE) & (b > 0)))
        return NOT_A_NUMBER;
    if (a < b)
        return a;
    /* A denormal has the exponent of the smallest normal number, and no implicit digit. */
    bits a_field = __builtin_elementwise_max(as_bits(a) >> MANTISSA_WIDTH, (bits)1);
    bits b_field = __builtin_elementwise_max(as_bits(b) >> MANTISSA_WIDTH, (bits)1);
    ulong divisor = as_bits(b) - ((b_field - 1) << MANTISSA_WIDTH);
    ulong rest = as_bits(a) - ((a_field - 1) << MANTISSA_WIDTH);
    bits digits_left = a_field - b_field;
    do {
        bits digits = __builtin_elementwise_min(digits_left, (bits)(63 - MANTISSA_WIDTH));
        rest = (rest << digits) % divisor;
        digits_left -= digits;
    } while (digits_left);
    return (real)(long)rest * EPSILON * as_real(b_field << MANTISSA_WIDTH);
}

#define division TYPED(division)
typedef struct {
    real rest;
    /* Right modulo QUOTIENT_MODULUS, and 0 if `rest` is NaN. */
    int quotient;
} division;

/* Divides |x| by |y|, rounding down. */
HELPER division divide(real x, real y)
{
    real a = magnitude(x), b = magnitude(y), ratio = a / b;
    if (UNLIKELY(!(ratio < QUOTIENT_LIMIT))) {
        a = long_remainder(a, b * QUOTIENT_MODULUS);
        ratio = is_nan(a) ? 0 : a / b;
    }
    real quotient = integer_part(ratio);
#if FERROCL_HAS_FMA
    real rest = mul_add(-quotient, b, a);
#else
    pair divisor = halves(b);
    real rest = a - quotient * divisor.high - quotient * divisor.low;
#endif
    /* The divisor may be infinite, and the ratio may have been rounded up to an integer. */
    rest = quotient == 0 ? a : rest;
    return (division){rest < 0 ? rest + b : rest, (int)quotient - (rest < 0)};
}

BUILTIN real fmod(real x, real y) { return flip_sign(divide(x, y).rest, as_bits(x)); }

BUILTIN real remquo(real x, real y, int *quotient)
{
    division d = divide(x, y);
    real shortfall = magnitude(y) - d.rest;
    bool round_up = (d.rest > shortfall) | ((d.rest == shortfall) & d.quotient & 1);
    int low_bits = (d.quotient + round_up) & (QUOTIENT_MODULUS - 1);
    *quotient = is_negative(x) != is_negative(y) ? -low_bits : low_bits;
    return flip_sign(round_up ? -shortfall : d.rest, as_bits(x));
}

BUILTIN real remainder(real x, real y)
{
    int quotient;
    return remquo(x, y, &quotient);
}

#if IS_FLOAT
#include __FILE_NAME__
#endif
