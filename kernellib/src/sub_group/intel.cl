/* The shuffles, broadcasts and folds of cl_intel_subgroups and of its char and short forms. */
#include "lanes.h"

/* Up and down read from two sources laid end to end. Every lane takes part in both shuffles. */
#define SHUFFLES(T)                                                                                \
    BUILTIN T intel_sub_group_broadcast(T x, uint index) { return from_lane(x, index); }           \
    BUILTIN T intel_sub_group_shuffle(T x, uint index) { return from_lane(x, index); }             \
    BUILTIN T intel_sub_group_shuffle_xor(T x, uint mask) { return from_lane(x, lane() ^ mask); }  \
    BUILTIN T intel_sub_group_shuffle_down(T current, T next, uint delta) {                        \
        uint index = lane() + delta;                                                               \
        T near = from_lane(current, index), far = from_lane(next, index);                          \
        return index < __ferrocl_sub_group_width() ? near : far;                                   \
    }                                                                                              \
    BUILTIN T intel_sub_group_shuffle_up(T previous, T current, uint delta) {                      \
        int index = lane() - delta;                                                                \
        T near = from_lane(current, index), far = from_lane(previous, index);                      \
        return index >= 0 ? near : far;                                                            \
    }
EACH_SCALAR(SHUFFLES)

#define FOLD(T, name, operation)                                                                   \
    BUILTIN T intel_sub_group_reduce_##name(T x) { return reduce(x, operation, WHOLE_SUB_GROUP); } \
    BUILTIN T intel_sub_group_scan_inclusive_##name(T x) { return scan(x, operation, true); }      \
    BUILTIN T intel_sub_group_scan_exclusive_##name(T x) { return scan(x, operation, false); }

#define FOLDS(T)                                                                                   \
    FOLD(T, add, FOLD_ADD)                                                                         \
    FOLD(T, min, IS_SIGNED(T) ? FOLD_MIN : FOLD_UMIN)                                              \
    FOLD(T, max, IS_SIGNED(T) ? FOLD_MAX : FOLD_UMAX)
FOLDS(char) FOLDS(uchar) FOLDS(short) FOLDS(ushort)
