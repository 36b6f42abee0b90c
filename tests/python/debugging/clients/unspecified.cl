// Kernels for faults.py whose results differ between quick and vectorized code, as OpenCL allows.
#define G ((int)get_global_id(0))
#define L ((int)get_local_id(0))
#define ALL global int *out, constant int *table, local int *scratch
// 1 in optimized code from the test's broken compiler, and otherwise 0. It stands in for the many
// ways in which the layout of memory and the choice of instructions may differ.
int optimized(void) { volatile uint product = (uint)get_local_size(0) * 1234567; return product >> 8 & 1; }
#define OPTIMIZED optimized()

kernel void tickets(global int *out) { int a = atomic_inc(out), b = atomic_inc(out); if (L) out[G] = b - a; }
kernel void local_tickets(ALL) {
    if (L == 0) *scratch = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    int a = atomic_inc(scratch);
    out[G] = atomic_inc(scratch) - a;
}
kernel void global_race(global int *out) { if (L < 15) out[G + 1] = out[G] + 1; }
kernel void local_race(ALL) {
    scratch[L] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    scratch[L] = 1;
    out[G] = scratch[L ^ 1];
}
kernel void clock(global int *out) { out[G] = clock_read_device(); }
kernel void sign_of_nan(global float *out) { out[G] = as_float(OPTIMIZED ? 0xffc00001 : 0x7fc00002); }
kernel void unwritten_local(ALL) { out[G] = scratch[L]++; }
kernel void unwritten_private(ALL) { int a[8]; a[table[1]] = 1; out[G] = a[table[2]] + OPTIMIZED; }
kernel void stray_read(ALL) { int a[8] = {0}; a[table[1]] = 1; out[G] = (a[table[7] + 1] & 1) + 2 * OPTIMIZED; }
kernel void sub_groups(global int *out) { out[G] = sub_group_reduce_add(L); }

// Nothing here allows a difference: the sums commute, all store one value, and a barrier orders the rest.
kernel void orderly(global int *out) {
    atomic_add(out, L);
    out[16] = 1;
    if (L) out[G] = L;
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (L == 1) out[G + 1] += OPTIMIZED;
}
kernel void integers_like_nans(global int *out) { out[G] = OPTIMIZED ? -1 : -2; }
