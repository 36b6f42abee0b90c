/* The common functions. */
#include "overloads.h"

DEFINE_MULTIPLY_ADD(float)
DEFINE_MULTIPLY_ADD(double)

/* Arithmetic is done in `Wide`. */
#define COMMON(T, Wide)                                                                            \
    BUILTIN T min(T x, T y) { return LESSER(y, x); }                                               \
    BUILTIN T max(T x, T y) { return GREATER(y, x); }                                              \
    /* As `fmin(fmax(x, low), high)`. The tests for NaN fold away for constant bounds. */          \
    BUILTIN T clamp(T x, T low, T high) {                                                          \
        T raised = GREATER(x, low);                                                                \
        raised = low != low ? x : raised;                                                          \
        T lowered = LESSER(raised, high);                                                          \
        return high != high ? raised : lowered;                                                    \
    }                                                                                              \
    BUILTIN T degrees(T x) { return (Wide)x * (Wide)(180 / M_PI); }                                \
    BUILTIN T radians(T x) { return (Wide)x * (Wide)(M_PI / 180); }                                \
    BUILTIN T mix(T x, T y, T a) { return multiply_add((Wide)y - (Wide)x, (Wide)a, (Wide)x); }     \
    BUILTIN T step(T edge, T x) { return x < edge ? (T)0 : (T)1; }                                 \
    BUILTIN T smoothstep(T low, T high, T x) {                                                     \
        Wide t = ((Wide)x - (Wide)low) / ((Wide)high - (Wide)low);                                 \
        t = GREATER(t, (Wide)0);                                                                   \
        t = LESSER(t, (Wide)1);                                                                    \
        return t * t * multiply_add((Wide)-2, t, (Wide)3);                                         \
    }                                                                                              \
    BUILTIN T sign(T x) {                                                                          \
        T unit = __builtin_elementwise_copysign(x == 0 ? (T)0 : (T)1, x);                          \
        return x != x ? (T)0 : unit;                                                               \
    }
COMMON(half, float)
COMMON(float, float)
COMMON(double, double)
