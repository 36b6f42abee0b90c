/* The work-group collectives of OpenCL C. SPIR-V also has them for 8 and 16 bits. */
#include "folds.h"

#define BROADCAST(T)                                                                               \
    HELPER T broadcast(T x, size_t linear_id) {                                                    \
        if (__ferrocl_local_linear_id() == linear_id) *VALUES(T) = x;                              \
        __ferrocl_barrier();                                                                       \
        T result = *VALUES(T);                                                                     \
        __ferrocl_barrier();                                                                       \
        return result;                                                                             \
    }                                                                                              \
    BUILTIN T work_group_broadcast(T x, size_t i) { return broadcast(x, i); }                      \
    BUILTIN T work_group_broadcast(T x, size_t i, size_t j) {                                      \
        return broadcast(x, j * __ferrocl_local_size(0) + i);                                      \
    }                                                                                              \
    BUILTIN T work_group_broadcast(T x, size_t i, size_t j, size_t k) {                            \
        return broadcast(x, (k * __ferrocl_local_size(1) + j) * __ferrocl_local_size(0) + i);      \
    }

#define COLLECTIVES(T, ADD, lowest, highest)                                                       \
    FOLDS(T, add, ADD, 0)                                                                          \
    FOLDS(T, min, LESSER, highest)                                                                 \
    FOLDS(T, max, GREATER, lowest)                                                                 \
    BROADCAST(T)

#define SUM(a, b) ((a) + (b))
#define WRAPPING_SUM(a, b) WRAPPING(a, +, b)
#define ON_INTEGERS(T) COLLECTIVES(T, WRAPPING_SUM, LOWEST(T), HIGHEST(T))
EACH_INTEGER(ON_INTEGERS)
EACH_FLOATING(COLLECTIVES, SUM, -INFINITY, INFINITY)

BUILTIN int work_group_all(int predicate) { return work_group_reduce_add((uint)!predicate) == 0; }
BUILTIN int work_group_any(int predicate) { return work_group_reduce_add((uint)!!predicate) != 0; }
