/* The relational functions that take masks. For vectors, the compiler passes `select` the top bit
   of each element of the mask. */
#include "overloads.h"

#define SELECTS(T)                                                                                 \
    BUILTIN T select(T a, T b, SIGNED(T) mask) { return mask ? b : a; }                            \
    BUILTIN T select(T a, T b, UNSIGNED(T) mask) { return mask ? b : a; }                          \
    BUILTIN T bitselect(T a, T b, T mask) {                                                        \
        SIGNED(T) x = BITCAST(SIGNED(T), a), y = BITCAST(SIGNED(T), b);                            \
        return BITCAST(T, (SIGNED(T))(x ^ ((x ^ y) & BITCAST(SIGNED(T), mask))));                  \
    }
EACH_SCALAR(SELECTS)

#define TOP_BIT_OF_FOLD(n, T, name, operator)                                                      \
    BUILTIN int name(T##n x) {                                                                     \
        T folded = x.x;                                                                            \
        _Pragma("unroll") for (int i = 1; i < n; i++) folded = folded operator x[i];               \
        return folded < 0;                                                                         \
    }

#define ANY_AND_ALL(T)                                                                             \
    BUILTIN int any(T x) { return x < 0; }                                                         \
    BUILTIN int all(T x) { return x < 0; }                                                         \
    EACH_WIDTH(TOP_BIT_OF_FOLD, T, any, |)                                                         \
    EACH_WIDTH(TOP_BIT_OF_FOLD, T, all, &)
EACH_SIGNED(ANY_AND_ALL)
