/* Kernels that come close to a fault, and have none. */
#define G ((int)get_global_id(0))
#define L ((int)get_local_id(0))
#define ALL global int *out, constant int *table, local int *scratch
#define WAIT barrier(CLK_LOCAL_MEM_FENCE)

kernel void one_based(global int *out) { global int *p[2] = {out - 1, out + 32}; p[G & 1][G & 1 ? G - 32 : G + 1] = G; }
kernel void as_integer(global int *out) { *(global int *)((size_t)out + 4 * G) = G; }
kernel void three(global int *out) { if (G == 0) vstore3(vload3(0, out + 29) + 1, 0, out + 29); }
kernel void bytes(ALL) { local char *c = (local char *)scratch; c[L] = L; WAIT; out[G] = c[15 - L]; }
kernel void one_flag(ALL) { scratch[0] = 1; out[G] = scratch[0]; }
kernel void empty_copy(ALL) { event_t e = async_work_group_copy(scratch + 16, out + 32, 0, 0); wait_group_events(1, &e); }
kernel void whole_group_leaves(global int *out) { if (get_group_id(0)) return; WAIT; out[G] = 1; }
kernel void collectives(global int *out) { out[G] = work_group_scan_inclusive_add(G) + work_group_reduce_max(G); }

kernel void counters(ALL) {
    scratch[L] = 0;
    WAIT;
    atomic_inc(scratch);
    int old;
    do old = scratch[1]; while (atomic_cmpxchg(scratch + 1, old, old + 2) != old);
    WAIT;
    out[G] = scratch[0] + scratch[1];
}

kernel void within_sub_group(ALL) {
    scratch[L] = G;
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    out[G] = scratch[L ^ 1];
}
