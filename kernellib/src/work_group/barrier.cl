/* Work-group barriers. One thread runs a whole group, so only a wider scope needs a fence. */
#include "overloads.h"
#include "primitives.h"

BUILTIN void barrier(cl_mem_fence_flags flags) { __ferrocl_barrier(); }
BUILTIN void work_group_barrier(cl_mem_fence_flags flags) { __ferrocl_barrier(); }

BUILTIN void work_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
    bool beyond_group = scope == memory_scope_device || scope == memory_scope_all_svm_devices;
    if (beyond_group) __atomic_thread_fence(__ATOMIC_RELEASE);
    __ferrocl_barrier();
    if (beyond_group) __atomic_thread_fence(__ATOMIC_ACQUIRE);
}
