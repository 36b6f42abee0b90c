/* Work-group barriers. One thread runs a whole group, so their flags and scopes change nothing. */
#include "overloads.h"
#include "primitives.h"

BUILTIN void barrier(cl_mem_fence_flags flags) { __ferrocl_barrier(); }
BUILTIN void work_group_barrier(cl_mem_fence_flags flags) { __ferrocl_barrier(); }
BUILTIN void work_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
    __ferrocl_barrier();
}
