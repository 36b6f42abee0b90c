/* The functions of type half. Most are the float function, rounded once more. */
#include "real.h"

#include "pair.h"

/* Declaring one overload hides Clang's own, so each macro declares the float function too. */
#define UNARY(name)                                                                                \
    BUILTIN float name(float);                                                                     \
    BUILTIN half name(half x) { return (half)name((float)x); }

#define BINARY(name)                                                                               \
    BUILTIN float name(float, float);                                                              \
    BUILTIN half name(half x, half y) { return (half)name((float)x, (float)y); }

#define WITH_ARGUMENT(name, type)                                                                  \
    BUILTIN float name(float, type);                                                               \
    BUILTIN half name(half x, type other) { return (half)name((float)x, other); }

#define TWO_RESULTS(name)                                                                          \
    BUILTIN float name(float, float *);                                                            \
    BUILTIN half name(half x, half *second)                                                        \
    {                                                                                              \
        float wide, first = name((float)x, &wide);                                                 \
        *second = (half)wide;                                                                      \
        return (half)first;                                                                        \
    }

UNARY(acos) UNARY(acosh) UNARY(acospi) UNARY(asin) UNARY(asinh) UNARY(asinpi) UNARY(atan)
UNARY(atanh) UNARY(atanpi) UNARY(cbrt) UNARY(ceil) UNARY(cos) UNARY(cosh) UNARY(cospi) UNARY(erf)
UNARY(erfc) UNARY(exp) UNARY(exp10) UNARY(exp2) UNARY(expm1) UNARY(floor) UNARY(lgamma) UNARY(log)
UNARY(log10) UNARY(log1p) UNARY(log2) UNARY(logb) UNARY(rint) UNARY(round) UNARY(rsqrt) UNARY(sin)
UNARY(sinh) UNARY(sinpi) UNARY(sqrt) UNARY(tan) UNARY(tanh) UNARY(tanpi) UNARY(tgamma) UNARY(trunc)

BINARY(atan2) BINARY(atan2pi) BINARY(fdim) BINARY(fmax) BINARY(fmin) BINARY(fmod) BINARY(hypot)
BINARY(maxmag) BINARY(minmag) BINARY(pow) BINARY(powr) BINARY(remainder)

WITH_ARGUMENT(ldexp, int) WITH_ARGUMENT(pown, int) WITH_ARGUMENT(rootn, int)
WITH_ARGUMENT(frexp, int *) WITH_ARGUMENT(lgamma_r, int *)

TWO_RESULTS(modf) TWO_RESULTS(sincos)

BUILTIN int ilogb(float);
BUILTIN int ilogb(half x) { return ilogb((float)x); }

BUILTIN float remquo(float, float, int *);
BUILTIN half remquo(half x, half y, int *quotient)
{
    return (half)remquo((float)x, (float)y, quotient);
}

BUILTIN float fract(float, float *);
BUILTIN half fract(half x, half *whole)
{
    float below, result = fract((float)x, &below);
    *whole = (half)below;
    return (half)at_most(result, 0x1.ffcp-1f);
}

/* The product is exact in float. */
BUILTIN half fma(half a, half b, half c)
{
    return (half)sum_rounded_to_odd((float)a * (float)b, (float)c);
}

BUILTIN half mad(half a, half b, half c) { return a * b + c; }

BUILTIN half fabs(half x) { return as_half((ushort)(as_ushort(x) & 0x7fff)); }

BUILTIN half copysign(half x, half y)
{
    return as_half((ushort)((as_ushort(x) & 0x7fff) | (as_ushort(y) & 0x8000)));
}

BUILTIN half nan(ushort code) { return as_half((ushort)(0x7e00 | (code & 0x1ff))); }

BUILTIN half nextafter(half x, half y)
{
    float from = x, to = y;
    ushort neighbour = as_ushort(x) + ((from < to) == (from > 0) ? 1 : -1);
    ushort result = from == 0 ? (as_ushort(y) & 0x8000) | 1 : neighbour;
    result = from == to ? as_ushort(y) : result;
    return as_half((ushort)(is_nan(from) || is_nan(to) ? 0x7e00 : result));
}
