/* Reductions and scans of whole sub-groups. */
#include "lanes.h"

#define FOLD(T, name, operation)                                                                   \
    BUILTIN T sub_group_reduce_##name(T x) { return reduce(x, operation, WHOLE_SUB_GROUP); }       \
    BUILTIN T sub_group_scan_inclusive_##name(T x) { return scan(x, operation, true); }            \
    BUILTIN T sub_group_scan_exclusive_##name(T x) { return scan(x, operation, false); }

#define FOLDS(T)                                                                                   \
    FOLD(T, add, FOLD_ADD)                                                                         \
    FOLD(T, min, IS_SIGNED(T) ? FOLD_MIN : FOLD_UMIN)                                              \
    FOLD(T, max, IS_SIGNED(T) ? FOLD_MAX : FOLD_UMAX)
EACH_SCALAR(FOLDS)
