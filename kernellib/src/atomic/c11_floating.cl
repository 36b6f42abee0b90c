/* C11-style atomics on floating-point types, with cl_ext_float_atomics. */
#include "c11.h"

/* `result` is an expression in `old` and `value`. */
#define BY_RETRYING(T, name, result)                                                               \
    ALL_FORMS_OF_UPDATE(T, T, name) {                                                              \
        T old = atomic_load_in_order(p, memory_order_relaxed);                                     \
        while (!compare_exchange(p, &old, result, order == memory_order_relaxed)) {}               \
        return old;                                                                                \
    }

/* A NaN gives way to a number, and -0 is less than +0. */
#define EXTREMES(T)                                                                                \
    HELPER T extreme(T a, T b, bool least) {                                                       \
        bool a_is_less = (a < b) | ((a == b) & (BITCAST(SIGNED(T), a) < 0));                       \
        return (b != b) | ((a == a) & (a_is_less == least)) ? a : b;                               \
    }                                                                                              \
    BY_RETRYING(T, atomic_fetch_min, extreme(old, value, true))                                    \
    BY_RETRYING(T, atomic_fetch_max, extreme(old, value, false))

#define FLOATING_ATOMICS(T) LOAD_AND_STORE(T) COMPARE_EXCHANGE(T) EXTREMES(T)
EACH_FLOATING(FLOATING_ATOMICS)

/* One instruction, not a loop, lets the lanes of a packet take turns instead of competing. */
#define SUMS(T)                                                                                    \
    ALL_FORMS_OF_UPDATE(T, T, atomic_fetch_add) {                                                  \
        return IN_ORDER(order, fetch_add, (T *)p, value);                                          \
    }                                                                                              \
    ALL_FORMS_OF_UPDATE(T, T, atomic_fetch_sub) {                                                  \
        return atomic_fetch_add_in_order(p, -value, order);                                        \
    }
SUMS(float)
SUMS(double)
BY_RETRYING(half, atomic_fetch_add, old + value)
BY_RETRYING(half, atomic_fetch_sub, old - value)
