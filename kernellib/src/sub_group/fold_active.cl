/* Reductions and scans of the active lanes, and of clusters. */
#include "lanes.h"

#define AS_IT_IS(x) (x)
#define AS_TRUTH(x) ((x) != 0)

/* `VIEW` is applied to the operand and to the result. */
#define FOLD(T, name, operation, VIEW)                                                             \
    BUILTIN T sub_group_non_uniform_reduce_##name(T x) {                                           \
        return VIEW(reduce(VIEW(x), operation, WHOLE_SUB_GROUP));                                  \
    }                                                                                              \
    BUILTIN T sub_group_non_uniform_scan_inclusive_##name(T x) {                                   \
        return VIEW(scan(VIEW(x), operation, true));                                               \
    }                                                                                              \
    BUILTIN T sub_group_non_uniform_scan_exclusive_##name(T x) {                                   \
        return VIEW(scan(VIEW(x), operation, false));                                              \
    }                                                                                              \
    BUILTIN T sub_group_clustered_reduce_##name(T x, uint cluster) {                               \
        return VIEW(reduce(VIEW(x), operation, cluster));                                          \
    }

#define ARITHMETIC(T)                                                                              \
    FOLD(T, add, FOLD_ADD, AS_IT_IS)                                                               \
    FOLD(T, mul, FOLD_MUL, AS_IT_IS)                                                               \
    FOLD(T, min, IS_SIGNED(T) ? FOLD_MIN : FOLD_UMIN, AS_IT_IS)                                    \
    FOLD(T, max, IS_SIGNED(T) ? FOLD_MAX : FOLD_UMAX, AS_IT_IS)
EACH_SCALAR(ARITHMETIC)

#define BITWISE(T)                                                                                 \
    FOLD(T, and, FOLD_AND, AS_IT_IS) FOLD(T, or, FOLD_OR, AS_IT_IS) FOLD(T, xor, FOLD_XOR, AS_IT_IS)
EACH_INTEGER(BITWISE)

FOLD(int, logical_and, FOLD_AND, AS_TRUTH)
FOLD(int, logical_or, FOLD_OR, AS_TRUTH)
FOLD(int, logical_xor, FOLD_XOR, AS_TRUTH)
