#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
//: options -cl-std=CL3.0

kernel void legacy(global int *in, global int *out, global uint *highest, global long *wide) {
    int x = in[get_global_id(0)];
    atomic_add(out, x);
    atomic_dec(out + 1);
    atomic_min(out + 2, x);
    atomic_max(highest, x);
    atom_sub(wide, (long)x << 20);
    for (int seen = 0, old; (old = atomic_cmpxchg(out + 3, seen, seen + 2)) != seen;) seen = old;
}
//: launch legacy 500
//: int in[N] = i * 7 % 500 - 100
//: int out[4] = 0 -> sum(j, 0, N, in[j]), -N, -100, 2 * N
//: uint highest[1] = 0 -> -1
//: long wide[1] = 0 -> -sum(j, 0, N, in[j]) << 20

kernel void explicit_orders(global atomic_uint *counts, global atomic_flag *flag) {
    uint seen = atomic_load_explicit(counts, memory_order_acquire, memory_scope_device);
    while (!atomic_compare_exchange_weak(counts, &seen, seen + 3)) {}
    atomic_fetch_xor_explicit(counts + 1, get_global_id(0), memory_order_relaxed);
    if (!atomic_flag_test_and_set(flag)) atomic_fetch_add(counts + 2, 1);
    atomic_store_explicit(counts + 3, 5, memory_order_release);
}
//: launch explicit_orders 303
//: uint counts[4] = 0 -> 3 * N, 303, 1, 5
//: int flag[1] = 0 -> 1

kernel void floating(global atomic_float *narrow, global atomic_double *wide, global atomic_half *h) {
    int i = get_global_id(0);
    atomic_fetch_add(narrow, 0.5f * i);
    atomic_fetch_min(narrow + 1, i == 7 ? NAN : i == 9 ? -0.0f : i);
    atomic_fetch_sub_explicit(wide, 0.25, memory_order_relaxed);
    atomic_fetch_max(wide + 1, -(double)i - 1);
    atomic_fetch_add(h, (half)2);
}
//: launch floating 256
//: float narrow[2] = 0, nan -> N * (N - 1) / 4, -0.0
//: double wide[2] = 0, -inf -> -64, -1
//: ushort h[2] = 0, 7 -> 0x6000, 7

kernel void declared_in_kernel(global int *out) {
    local atomic_int slots[8];
    int i = get_local_id(0);
    atomic_store_explicit(slots + i, i, memory_order_relaxed, memory_scope_work_group);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = atomic_exchange(slots + 7 - i, 0);
}
//: launch declared_in_kernel 16 local 8
//: int out[N] = 9 -> 7 - i % 8
