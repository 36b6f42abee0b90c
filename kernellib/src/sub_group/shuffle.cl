/* Broadcasts, shuffles and rotations. */
#include "lanes.h"

#define SHUFFLES(T)                                                                                \
    BUILTIN T sub_group_broadcast(T x, uint index) { return from_lane(x, index); }                 \
    BUILTIN T sub_group_non_uniform_broadcast(T x, uint index) { return from_lane(x, index); }     \
    BUILTIN T sub_group_broadcast_first(T x) { return from_lane(x, first_active_lane()); }         \
    BUILTIN T sub_group_shuffle(T x, uint index) { return from_lane(x, index); }                   \
    BUILTIN T sub_group_shuffle_xor(T x, uint mask) { return from_lane(x, lane() ^ mask); }        \
    BUILTIN T sub_group_shuffle_up(T x, uint delta) { return from_lane(x, lane() - delta); }       \
    BUILTIN T sub_group_shuffle_down(T x, uint delta) { return from_lane(x, lane() + delta); }     \
    BUILTIN T sub_group_rotate(T x, int delta) { return from_lane(x, lane() + delta); }            \
    BUILTIN T sub_group_clustered_rotate(T x, int delta, uint cluster) {                           \
        return from_lane(x, (lane() & -cluster) | ((lane() + delta) & (cluster - 1)));             \
    }
EACH_SCALAR(SHUFFLES)
