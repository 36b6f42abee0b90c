/* The relational functions that test floating-point values. For vectors, the compiler turns each
   element's 1 into -1. */
#include "overloads.h"

#define FABS __builtin_elementwise_abs

#define TESTS(T, least_normal)                                                                     \
    BUILTIN int isequal(T x, T y) { return x == y; }                                               \
    BUILTIN int isnotequal(T x, T y) { return x != y; }                                            \
    BUILTIN int isgreater(T x, T y) { return x > y; }                                              \
    BUILTIN int isgreaterequal(T x, T y) { return x >= y; }                                        \
    BUILTIN int isless(T x, T y) { return x < y; }                                                 \
    BUILTIN int islessequal(T x, T y) { return x <= y; }                                           \
    BUILTIN int islessgreater(T x, T y) { return __builtin_islessgreater(x, y); }                  \
    BUILTIN int isordered(T x, T y) { return !__builtin_isunordered(x, y); }                       \
    BUILTIN int isunordered(T x, T y) { return __builtin_isunordered(x, y); }                      \
    BUILTIN int isfinite(T x) { return FABS(x) < (T)INFINITY; }                                    \
    BUILTIN int isinf(T x) { return FABS(x) == (T)INFINITY; }                                      \
    BUILTIN int isnan(T x) { return x != x; }                                                      \
    BUILTIN int isnormal(T x) {                                                                    \
        UNSIGNED(T) least = BITCAST(UNSIGNED(T), (T)least_normal);                                 \
        UNSIGNED(T) above_least = BITCAST(UNSIGNED(T), FABS(x)) - least;                           \
        return above_least < BITCAST(UNSIGNED(T), (T)INFINITY) - least;                            \
    }                                                                                              \
    BUILTIN int signbit(T x) { return BITCAST(SIGNED(T), x) < 0; }
TESTS(half, HALF_MIN)
TESTS(float, FLT_MIN)
TESTS(double, DBL_MIN)
