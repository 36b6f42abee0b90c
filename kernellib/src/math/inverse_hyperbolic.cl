/* Inverse hyperbolic functions, each as log(1 + something that has no cancellation). */
#include "real.h"

#include "log.h"

/* From here on asinh and acosh are log(2x), and x * x is still finite. */
#define LARGE 0x1p60f

BUILTIN real asinh(real x)
{
    real a = magnitude(x), square = a * a;
    real moderate = a + square / (1 + square_root(square + 1));
    bool large = a > LARGE;
    return flip_sign(log_of_one_plus(large ? a : moderate, large ? (real)1 : 0), as_bits(x));
}

BUILTIN real acosh(real x)
{
    real excess = x - 1;
    real moderate = excess + square_root(mul_add(excess, excess, excess + excess));
    bool large = x > LARGE;
    real result = log_of_one_plus(large ? x : moderate, large ? (real)1 : 0);
    return x < 1 ? NOT_A_NUMBER : result;
}

BUILTIN real atanh(real x)
{
    real a = magnitude(x);
    return flip_sign(0.5f * log_of_one_plus((a + a) / (1 - a), (real)0), as_bits(x));
}

#if IS_FLOAT
#include __FILE_NAME__
#endif
