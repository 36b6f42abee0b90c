/* cl_khr_work_group_uniform_arithmetic. SPIR-V also has it for 8 and 16 bits. */
#include "folds.h"

#define PRODUCT(a, b) ((a) * (b))
#define WRAPPING_PRODUCT(a, b) WRAPPING(a, *, b)
#define AND(a, b) ((a) & (b))
#define OR(a, b) ((a) | (b))
#define XOR(a, b) ((a) ^ (b))

EACH_FLOATING(FOLDS, mul, PRODUCT, 1)
EACH_UNSIGNED(FOLDS, mul, WRAPPING_PRODUCT, 1)
EACH_UNSIGNED(FOLDS, and, AND, -1)
EACH_UNSIGNED(FOLDS, or, OR, 0)
EACH_UNSIGNED(FOLDS, xor, XOR, 0)

#define EACH_FOLD(F, T, name)                                                                      \
    F(T, reduce, name) F(T, scan_inclusive, name) F(T, scan_exclusive, name)

/* The sign makes no difference to these operations. */
#define AS_UNSIGNED(T, fold, name)                                                                 \
    BUILTIN T work_group_##fold##_##name(T x) { return work_group_##fold##_##name((u##T)x); }
#define SIGNED_FOLDS(T)                                                                            \
    EACH_FOLD(AS_UNSIGNED, T, mul) EACH_FOLD(AS_UNSIGNED, T, and)                                  \
    EACH_FOLD(AS_UNSIGNED, T, or) EACH_FOLD(AS_UNSIGNED, T, xor)
EACH_SIGNED(SIGNED_FOLDS)

#define LOGICAL(T, fold, name)                                                                     \
    BUILTIN T work_group_##fold##_logical_##name(T predicate) {                                    \
        return work_group_##fold##_##name((uint)(predicate != 0)) & 1;                             \
    }
EACH_FOLD(LOGICAL, int, and)
EACH_FOLD(LOGICAL, int, or)
EACH_FOLD(LOGICAL, int, xor)
