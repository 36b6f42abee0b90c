/* Fences. */
#include "overloads.h"

/* These promise order only within a group, but programs rely on them between groups too. */
BUILTIN void mem_fence(cl_mem_fence_flags flags) { __atomic_thread_fence(__ATOMIC_ACQ_REL); }
BUILTIN void read_mem_fence(cl_mem_fence_flags flags) { __atomic_thread_fence(__ATOMIC_ACQUIRE); }
BUILTIN void write_mem_fence(cl_mem_fence_flags flags) { __atomic_thread_fence(__ATOMIC_RELEASE); }

/* One thread runs a whole group, so only a wider scope needs the costly sequential fence. */
BUILTIN void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order,
                                    memory_scope scope) {
    bool beyond_group = scope == memory_scope_device || scope == memory_scope_all_svm_devices;
    if (order == memory_order_seq_cst && beyond_group)
        __atomic_thread_fence(__ATOMIC_SEQ_CST);
    else if (order != memory_order_relaxed)
        __atomic_thread_fence(__ATOMIC_ACQ_REL);
}
