/* A sub-group's reservations, which its first work-item makes and commits. */
#include "../sub_group/lanes.h"
#include "ring.h"

HELPER Reservation reserve_for_lanes(Pipe ring, bool writes, uint count, uint bytes) {
    ulong id = 0;
    if (lane() == 0) id = (ulong)reserve(ring, writes, count, bytes);
    return (Reservation)from_lane(id, 0);
}

HELPER void commit_for_lanes(Pipe ring, bool writes, Reservation id) {
    __ferrocl_sub_group_barrier();
    if (lane() == 0) commit(ring, writes, id);
}

RESERVATIONS(sub_group_, reserve_for_lanes, commit_for_lanes)
