/* Work-item functions that do not reveal how the range is cut into groups. */
#include "by_dimension.h"

BY_DIMENSION(get_global_id, __ferrocl_global_id, 0)
BY_DIMENSION(get_global_size, __ferrocl_global_size, 1)
BY_DIMENSION(get_global_offset, __ferrocl_global_offset, 0)

BUILTIN uint get_work_dim(void) { return __ferrocl_dimensions(); }

HELPER size_t from_origin(uint dimension) {
    return __ferrocl_global_id(dimension) - __ferrocl_global_offset(dimension);
}

BUILTIN size_t get_global_linear_id(void) {
    size_t row = from_origin(2) * __ferrocl_global_size(1) + from_origin(1);
    return row * __ferrocl_global_size(0) + from_origin(0);
}
