/* The place of a work-item in its group and sub-group. */
#pragma once
#include "overloads.h"
#include "primitives.h"

HELPER uint group_size(void) {
    return __ferrocl_local_size(0) * __ferrocl_local_size(1) * __ferrocl_local_size(2);
}

/* The work-item that does what is done once for the group. */
HELPER bool is_leader(void) { return __ferrocl_local_linear_id() == 0; }

HELPER uint lane(void) {
    return (uint)__ferrocl_local_linear_id() & (__ferrocl_sub_group_width() - 1);
}
