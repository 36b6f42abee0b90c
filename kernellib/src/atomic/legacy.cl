/* The atomics of OpenCL C 1.x and its extensions, which order no other access. */
#include "overloads.h"

#define UPDATE(T, space, name, operation)                                                          \
    BUILTIN T name(volatile space T *p, T value) {                                                 \
        return __atomic_##operation((space T *)p, value, __ATOMIC_RELAXED);                        \
    }

#define IN_SPACE(T, space, prefix)                                                                 \
    UPDATE(T, space, prefix##_add, fetch_add)                                                      \
    UPDATE(T, space, prefix##_sub, fetch_sub)                                                      \
    UPDATE(T, space, prefix##_min, fetch_min)                                                      \
    UPDATE(T, space, prefix##_max, fetch_max)                                                      \
    UPDATE(T, space, prefix##_and, fetch_and)                                                      \
    UPDATE(T, space, prefix##_or, fetch_or)                                                        \
    UPDATE(T, space, prefix##_xor, fetch_xor)                                                      \
    UPDATE(T, space, prefix##_xchg, exchange_n)                                                    \
    BUILTIN T prefix##_inc(volatile space T *p) { return prefix##_add(p, (T)1); }                  \
    BUILTIN T prefix##_dec(volatile space T *p) { return prefix##_sub(p, (T)1); }                  \
    BUILTIN T prefix##_cmpxchg(volatile space T *p, T expected, T value) {                         \
        __atomic_compare_exchange_n((space T *)p, &expected, value, false, __ATOMIC_RELAXED,       \
                                    __ATOMIC_RELAXED);                                             \
        return expected;                                                                           \
    }

#define LEGACY(space)                                                                              \
    IN_SPACE(int, space, atomic)                                                                   \
    IN_SPACE(uint, space, atomic)                                                                  \
    IN_SPACE(int, space, atom)                                                                     \
    IN_SPACE(uint, space, atom)                                                                    \
    IN_SPACE(long, space, atom)                                                                    \
    IN_SPACE(ulong, space, atom)                                                                   \
    BUILTIN float atomic_xchg(volatile space float *p, float value) {                              \
        return as_float(atomic_xchg((volatile space int *)p, as_int(value)));                      \
    }
LEGACY(global)
LEGACY(local)
/* C++ for OpenCL has these. */
LEGACY(generic)
