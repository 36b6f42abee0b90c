/* C11-style atomics on integers and flags. */
#include "c11.h"

#define FETCH(T, Operand, operation)                                                               \
    ALL_FORMS_OF_UPDATE(T, Operand, atomic_##operation) {                                          \
        return IN_ORDER(order, operation, (T *)p, (T)value);                                       \
    }

#define FETCHES(T, Operand)                                                                        \
    FETCH(T, Operand, fetch_add)                                                                   \
    FETCH(T, Operand, fetch_sub)                                                                   \
    FETCH(T, Operand, fetch_min)                                                                   \
    FETCH(T, Operand, fetch_max)                                                                   \
    FETCH(T, Operand, fetch_and)                                                                   \
    FETCH(T, Operand, fetch_or)                                                                    \
    FETCH(T, Operand, fetch_xor)

#define INTEGER_ATOMICS(T) LOAD_AND_STORE(T) COMPARE_EXCHANGE(T) FETCHES(T, T)
INTEGER_ATOMICS(int)
INTEGER_ATOMICS(uint)
INTEGER_ATOMICS(long)
INTEGER_ATOMICS(ulong)

/* `atomic_uintptr_t` and `atomic_intptr_t` also take operands of the other signedness. */
FETCHES(ulong, long)
FETCHES(long, ulong)

ALL_FORMS(bool, atomic_flag_test_and_set, (volatile atomic_flag * p), (p)) {
    return atomic_exchange_in_order(p, 1, order);
}

ALL_FORMS(void, atomic_flag_clear, (volatile atomic_flag * p), (p)) {
    atomic_store_in_order(p, 0, order);
}
