/* The sub-group primitives for every scalar type. */
#pragma once
#include "group.h"

/* A `cluster` that takes in every lane. */
#define WHOLE_SUB_GROUP 64

/* `Base` is the type whose primitives serve `T`. */
#define ON_PRIMITIVES(T, Base)                                                                     \
    HELPER T from_lane(T x, uint lane) { return __ferrocl_sub_group_shuffle_##Base(x, lane); }     \
    HELPER T reduce(T x, uint operation, uint cluster) {                                           \
        return __ferrocl_sub_group_reduce_##Base(x, operation, cluster);                           \
    }                                                                                              \
    HELPER T scan(T x, uint operation, uint inclusive) {                                           \
        return __ferrocl_sub_group_scan_##Base(x, operation, inclusive);                           \
    }
ON_PRIMITIVES(char, char)
ON_PRIMITIVES(uchar, char)
ON_PRIMITIVES(short, short)
ON_PRIMITIVES(ushort, short)
ON_PRIMITIVES(int, int)
ON_PRIMITIVES(uint, int)
ON_PRIMITIVES(long, long)
ON_PRIMITIVES(ulong, long)
ON_PRIMITIVES(half, half)
ON_PRIMITIVES(float, float)
ON_PRIMITIVES(double, double)

/* A bit for each active lane whose `predicate` is not zero. */
HELPER ulong ballot_of(int predicate) {
    if (__ferrocl_sub_group_width() <= 32) return __ferrocl_sub_group_ballot(predicate);
    return reduce((ulong)(predicate != 0) << lane(), FOLD_OR, WHOLE_SUB_GROUP);
}

HELPER uint first_active_lane(void) { return __builtin_ctzl(ballot_of(1)); }
