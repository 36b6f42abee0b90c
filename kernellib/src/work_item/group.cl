/* Work-item functions that depend on the groups. */
#include "by_dimension.h"

BY_DIMENSION(get_local_id, __ferrocl_local_id, 0)
BY_DIMENSION(get_local_size, __ferrocl_local_size, 1)
BY_DIMENSION(get_enqueued_local_size, __ferrocl_enqueued_local_size, 1)
BY_DIMENSION(get_group_id, __ferrocl_group_id, 0)
BY_DIMENSION(get_num_groups, __ferrocl_group_count, 1)

BUILTIN size_t get_local_linear_id(void) { return __ferrocl_local_linear_id(); }
