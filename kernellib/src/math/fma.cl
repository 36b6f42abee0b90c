/* Multiply and add. Where the CPU cannot fuse them, `fma` keeps every rounding error and joins the
   small ones by rounding to odd, so that the last rounding is the only one that shows. */
#include "real.h"

#include "pair.h"

BUILTIN real mad(real a, real b, real c) { return mul_add(a, b, c); }

#if FERROCL_HAS_FMA
BUILTIN real fma(real a, real b, real c) { return mul_add(a, b, c); }
#elif !IS_FLOAT
BUILTIN float fma(float a, float b, float c)
{
    return (float)sum_rounded_to_odd((double)a * b, (double)c);
}

/* Two parts of 26 bits each, so that all their products are exact. */
HELPER pair signed_halves(double x)
{
    double high = halves(as_real(as_bits(x) + (1 << 26))).high;
    return (pair){high, x - high};
}

/* The rounded result, and a number with the sign of its error. No step may leave the range. */
HELPER pair fuse_moderate(double a, double b, double c)
{
    pair x = signed_halves(a), y = signed_halves(b);
    double product = a * b;
    double error = x.high * y.high - product + x.high * y.low + x.low * y.high + x.low * y.low;
    pair sum = exact_sum(product, c);
    return exact_sum(sum.high, sum_rounded_to_odd(sum.low, error));
}

/* For a product that is not exactly 0. */
OUT_OF_LINE double fuse_extreme(double a, double b, double c)
{
    if (!((magnitude(a) < INFINITE) & (magnitude(b) < INFINITE)))
        return a * b + c;
    if (c == 0)
        return a * b;
    int a_exponent, b_exponent, c_exponent;
    double x = frexp(a, &a_exponent), y = frexp(b, &b_exponent), z = frexp(c, &c_exponent);
    int exponent = a_exponent + b_exponent, lead = c_exponent - exponent;
    if (!(magnitude(c) < INFINITE) | (lead > 60))
        return c;
    /* An addend far below the product counts only by its sign. */
    pair scaled = fuse_moderate(x, y, ldexp(z, lead < -200 ? -200 : lead));
    double result = ldexp(scaled.high, exponent);

    /* A denormal result was rounded twice, which matters if the first rounding made a tie. */
    double dropped = scaled.high - ldexp(result, -exponent);
    bool tie = (dropped != 0) & (magnitude(dropped) == ldexp(1.0, -1075 - exponent));
    bool beyond = (scaled.low != 0) & (is_negative(scaled.low) == is_negative(dropped));
    return tie & beyond ? result + with_sign_of(as_real(1), dropped) : result;
}

BUILTIN double fma(double a, double b, double c)
{
    double product = a * b;
    bool vanishes = (a == 0) | (b == 0);
    double result = vanishes ? product + c : fuse_moderate(a, b, c).high;
    double total = magnitude(a) + magnitude(b) + magnitude(c) + magnitude(product);
    if (UNLIKELY(!vanishes & !((magnitude(product) > 0x1p-900) & (total < 0x1p1000))))
        result = fuse_extreme(a, b, c);
    return result;
}
#endif

#if IS_FLOAT
#include __FILE_NAME__
#endif
