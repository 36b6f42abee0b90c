/* A work-group's reservations, which its first work-item makes and commits. */
#include "group.h"
#include "ring.h"

HELPER Reservation reserve_for_group(Pipe ring, bool writes, uint count, uint bytes) {
    local ulong *shared = __ferrocl_group_scratch();
    if (is_leader()) *shared = (ulong)reserve(ring, writes, count, bytes);
    __ferrocl_barrier();
    ulong id = *shared;
    __ferrocl_barrier();
    return (Reservation)id;
}

HELPER void commit_for_group(Pipe ring, bool writes, Reservation id) {
    __ferrocl_barrier();
    if (is_leader()) commit(ring, writes, id);
}

RESERVATIONS(work_group_, reserve_for_group, commit_for_group)
