/* Which address space a generic pointer points into. Clang lowers `to_global` and its kin to calls
   of the names below. */
#include "overloads.h"
#include "primitives.h"

local void *__to_local(void *p) {
    return (local void *)(__ferrocl_is_local((size_t)p) ? p : (void *)0);
}

private void *__to_private(void *p) {
    return (private void *)(__ferrocl_is_private((size_t)p) ? p : (void *)0);
}

global void *__to_global(void *p) {
    int elsewhere = __ferrocl_is_local((size_t)p) | __ferrocl_is_private((size_t)p);
    return (global void *)(elsewhere ? (void *)0 : p);
}

BUILTIN cl_mem_fence_flags get_fence(void *p) {
    return __ferrocl_is_local((size_t)p) ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE;
}
