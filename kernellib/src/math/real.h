/* Lets one text serve float and double. A family's file starts by including this header and ends by
   including itself: `real` is float on the first pass and double on the second.

   The code is written to be vectorized across work-items. The usual path has no table and no
   branch, and keeps to what AVX2 can do in 64-bit lanes: no conversion between long and double, no
   multiplication of longs, no arithmetic shift. Rare inputs go behind `UNLIKELY`. */

#ifndef IS_FLOAT
#include "overloads.h"

#pragma OPENCL FP_CONTRACT OFF
/* A helper's loop is unrolled only once it is inlined. */
#pragma clang diagnostic ignored "-Wpass-failed"
/* Conditions are joined with & and |, which never become branches. */
#pragma clang diagnostic ignored "-Wbitwise-instead-of-logical"
#pragma clang diagnostic ignored "-Wbitwise-conditional-parentheses"

#define IS_FLOAT 1
#define BY_PRECISION(for_float, for_double) for_float

/* Stays a scalar call, made only for the lanes that need it. */
#define OUT_OF_LINE static __attribute__((overloadable, noinline, const))

#define real BY_PRECISION(float, double)
#define bits BY_PRECISION(uint, ulong)
#define as_real(value) __builtin_astype((bits)(value), real)
#define as_bits(value) __builtin_astype((value), bits)
/* C has no overloading of type names. */
#define TYPED(name) BY_PRECISION(name##_float, name##_double)

#define WIDTH BY_PRECISION(32, 64)
#define MANTISSA_WIDTH BY_PRECISION(23, 52)
#define BIAS BY_PRECISION(127, 1023)
#define SIGN_MASK ((bits)1 << (WIDTH - 1))
#define MANTISSA_MASK (((bits)1 << MANTISSA_WIDTH) - 1)
#define EXPONENT_MASK (~SIGN_MASK & ~MANTISSA_MASK)
#define SMALLEST_NORMAL BY_PRECISION(FLT_MIN, DBL_MIN)
#define EPSILON BY_PRECISION(FLT_EPSILON, DBL_EPSILON)
#define INFINITE ((real)INFINITY)
#define NOT_A_NUMBER ((real)NAN)
/* Every number from here up is an integer. */
#define ALL_INTEGERS BY_PRECISION(0x1p23f, 0x1p52)
/* Adding this rounds a small number to an integer, and leaves that in the sum's low bits. */
#define ROUNDER BY_PRECISION(0x1.8p23f, 0x1.8p52)

#define POLYNOMIAL(name, ...)                                                                      \
    HELPER real name(real x)                                                                       \
    {                                                                                              \
        const real coefficients[] = {__VA_ARGS__};                                                 \
        return polynomial(x, coefficients, sizeof coefficients / sizeof(real));                    \
    }

#else
#undef IS_FLOAT
#undef BY_PRECISION
#define IS_FLOAT 0
#define BY_PRECISION(for_float, for_double) for_double
#endif

HELPER real mul_add(real a, real b, real c)
{
#if FERROCL_HAS_FMA
    return __builtin_elementwise_fma(a, b, c);
#else
    return a * b + c;
#endif
}

/* Horner's rule on every `stride`th coefficient from `first` on. */
HELPER real horner(real x, const private real *coefficients, int count, int first, int stride)
{
    int last = first + (count - 1 - first) / stride * stride;
    real sum = coefficients[last];
#pragma unroll
    for (int i = last - stride; i >= first; i -= stride)
        sum = mul_add(sum, x, coefficients[i]);
    return sum;
}

/* One long chain of multiplications would leave the CPU waiting, so a long polynomial is cut in
   two. The constant term is added last, since the last rounding matters most. */
HELPER real polynomial(real x, const private real *coefficients, int count)
{
    if (count < 10)
        return horner(x, coefficients, count, 0, 1);
    real odd = horner(x * x, coefficients, count, 1, 2);
    real even = horner(x * x, coefficients, count, 2, 2);
    return mul_add(mul_add(even, x, odd), x, coefficients[0]);
}

HELPER real magnitude(real x) { return __builtin_elementwise_abs(x); }
HELPER real with_sign_of(real x, real sign) { return __builtin_elementwise_copysign(x, sign); }
HELPER real square_root(real x) { return __builtin_elementwise_sqrt(x); }
HELPER bool is_negative(real x) { return (as_bits(x) & SIGN_MASK) != 0; }
HELPER bool is_nan(real x) { return x != x; }

/* Negates `x` if the top bit of `sign` is set. */
HELPER real flip_sign(real x, bits sign) { return as_real(as_bits(x) ^ (sign & SIGN_MASK)); }

/* One instruction each. A NaN in `x` stays. */
HELPER real at_most(real x, real limit) { return limit < x ? limit : x; }
HELPER real at_least(real x, real limit) { return limit > x ? limit : x; }

HELPER bool is_positive_normal(real x)
{
    return as_bits(x) - as_bits(SMALLEST_NORMAL) < EXPONENT_MASK - as_bits(SMALLEST_NORMAL);
}

HELPER real nearest_integer(real x)
{
#if FERROCL_HAS_ROUNDING
    return __builtin_elementwise_roundeven(x);
#else
    real a = magnitude(x), shift = a < ALL_INTEGERS ? ALL_INTEGERS : 0;
    return with_sign_of(a + shift - shift, x);
#endif
}

HELPER real integer_part(real x)
{
#if FERROCL_HAS_ROUNDING
    return __builtin_elementwise_trunc(x);
#else
    real a = magnitude(x), nearest = nearest_integer(a);
    return with_sign_of(nearest - (nearest > a ? (real)1 : 0), x);
#endif
}

#include "coefficients.h"
