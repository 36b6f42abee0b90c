/* What the C11-style atomics of all types share. Scopes are ignored, since a narrow one is no
   cheaper on a CPU. */
#pragma once
#include "overloads.h"

/* Loads and updates cost the same in every order but the relaxed one, which leaves the compiler
   free to combine them. So two cases are enough. */
#define IN_ORDER(order, operation, ...)                                                            \
    (order == memory_order_relaxed                                                                 \
         ? __atomic_##operation(__VA_ARGS__, __ATOMIC_RELAXED)                                     \
         : __atomic_##operation(__VA_ARGS__, __ATOMIC_SEQ_CST))

#define UNWRAP(...) __VA_ARGS__

/* Opens the definition of `name_explicit`, after the forms that lack its scope or its order.
   `parameters` and `arguments` are lists in parentheses. */
#define ALL_FORMS(Result, name, parameters, arguments)                                             \
    HELPER Result name##_in_order(UNWRAP parameters, memory_order order);                          \
    BUILTIN Result name(UNWRAP parameters) {                                                       \
        return name##_in_order(UNWRAP arguments, memory_order_seq_cst);                            \
    }                                                                                              \
    BUILTIN Result name##_explicit(UNWRAP parameters, memory_order order) {                        \
        return name##_in_order(UNWRAP arguments, order);                                           \
    }                                                                                              \
    BUILTIN Result name##_explicit(UNWRAP parameters, memory_order order, memory_scope scope) {    \
        return name##_in_order(UNWRAP arguments, order);                                           \
    }                                                                                              \
    HELPER Result name##_in_order(UNWRAP parameters, memory_order order)

#define ALL_FORMS_OF_UPDATE(T, Operand, name)                                                      \
    ALL_FORMS(T, name, (volatile atomic_##T * p, Operand value), (p, value))

/* `T` is moved as the integer of its size. */
#define AS_BITS(T, p) ((SIGNED(T) *)(p))

#define LOAD_AND_STORE(T)                                                                          \
    ALL_FORMS(T, atomic_load, (volatile atomic_##T * p), (p)) {                                    \
        return BITCAST(T, (SIGNED(T))IN_ORDER(order, load_n, AS_BITS(T, p)));                      \
    }                                                                                              \
    ALL_FORMS(void, atomic_store, (volatile atomic_##T * p, T value), (p, value)) {                \
        SIGNED(T) bits = BITCAST(SIGNED(T), value);                                                \
        if (order == memory_order_release)                                                         \
            __atomic_store_n(AS_BITS(T, p), bits, __ATOMIC_RELEASE);                               \
        else                                                                                       \
            IN_ORDER(order, store_n, AS_BITS(T, p), bits);                                         \
    }                                                                                              \
    ALL_FORMS_OF_UPDATE(T, T, atomic_exchange) {                                                   \
        SIGNED(T) bits = BITCAST(SIGNED(T), value);                                                \
        return BITCAST(T, (SIGNED(T))IN_ORDER(order, exchange_n, AS_BITS(T, p), bits));            \
    }                                                                                              \
    BUILTIN void atomic_init(volatile atomic_##T *p, T value) { *(T *)p = value; }

#define COMPARE_EXCHANGE_FORMS(T, name)                                                            \
    BUILTIN bool name(volatile atomic_##T *p, T *expected, T value) {                              \
        return compare_exchange(p, expected, value, false);                                        \
    }                                                                                              \
    BUILTIN bool name##_explicit(volatile atomic_##T *p, T *expected, T value,                     \
                                 memory_order success, memory_order failure) {                     \
        bool relaxed = (success == memory_order_relaxed) & (failure == memory_order_relaxed);      \
        return compare_exchange(p, expected, value, relaxed);                                      \
    }                                                                                              \
    BUILTIN bool name##_explicit(volatile atomic_##T *p, T *expected, T value,                     \
                                 memory_order success, memory_order failure, memory_scope scope) { \
        return name##_explicit(p, expected, value, success, failure);                              \
    }

#define COMPARE_EXCHANGE(T)                                                                        \
    HELPER bool compare_exchange(volatile atomic_##T *p, T *expected, T value, bool relaxed) {     \
        SIGNED(T) *old = (SIGNED(T) *)expected, bits = BITCAST(SIGNED(T), value);                  \
        return relaxed ? __atomic_compare_exchange_n(AS_BITS(T, p), old, bits, false,              \
                                                     __ATOMIC_RELAXED, __ATOMIC_RELAXED)           \
                       : __atomic_compare_exchange_n(AS_BITS(T, p), old, bits, false,              \
                                                     __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);          \
    }                                                                                              \
    COMPARE_EXCHANGE_FORMS(T, atomic_compare_exchange_strong)                                      \
    COMPARE_EXCHANGE_FORMS(T, atomic_compare_exchange_weak)
