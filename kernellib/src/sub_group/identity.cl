/* The sub-group work-item functions and barriers. */
#include "group.h"

HELPER uint sub_groups_in(uint size) {
    return (size + __ferrocl_sub_group_width() - 1) / __ferrocl_sub_group_width();
}

BUILTIN uint get_max_sub_group_size(void) { return __ferrocl_sub_group_width(); }
BUILTIN uint get_sub_group_local_id(void) { return lane(); }
BUILTIN uint get_num_sub_groups(void) { return sub_groups_in(group_size()); }

BUILTIN uint get_sub_group_id(void) {
    return (uint)__ferrocl_local_linear_id() / __ferrocl_sub_group_width();
}

BUILTIN uint get_sub_group_size(void) {
    uint remaining = group_size() - get_sub_group_id() * __ferrocl_sub_group_width();
    return LESSER(remaining, __ferrocl_sub_group_width());
}

BUILTIN uint get_enqueued_num_sub_groups(void) {
    return sub_groups_in(__ferrocl_enqueued_local_size(0) * __ferrocl_enqueued_local_size(1) *
                         __ferrocl_enqueued_local_size(2));
}

BUILTIN void sub_group_barrier(cl_mem_fence_flags flags) { __ferrocl_sub_group_barrier(); }

BUILTIN void sub_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
    if (scope == memory_scope_device || scope == memory_scope_all_svm_devices)
        __atomic_thread_fence(__ATOMIC_ACQ_REL);
    __ferrocl_sub_group_barrier();
}
