// A value loaded before a barrier is kept, not loaded again, also when buffers are disjoint.
//: launch k 300 local 100
//: int cells[N / w] = 10 + i -> -1
//: int out[N] = 0 -> 10 + i / w - 1
kernel void k(global int *cells, global int *out) {
    int before = cells[get_group_id(0)];
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (get_local_id(0) == 3) cells[get_group_id(0)] = -1;
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[get_global_id(0)] = before + cells[get_group_id(0)];
}
