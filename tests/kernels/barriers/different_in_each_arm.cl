// Each group takes its own way, with its own number of barriers.
//: launch k 111 local 37
//: int out[N] = 0 -> i / w == 0 ? w - 1 - i % w : i / w == 1 ? 2 * ((i + 1) % w) + 1 : -i
kernel void k(global int *out) {
    local int shared[37];
    int me = get_local_id(0), v = -(int)get_global_id(0);
    if (get_group_id(0) == 0) {
        shared[me] = me;
        barrier(CLK_LOCAL_MEM_FENCE);
        v = shared[36 - me];
    } else if (get_group_id(0) == 1) {
        shared[me] = 2 * me;
        barrier(CLK_LOCAL_MEM_FENCE);
        v = shared[(me + 1) % 37];
        barrier(CLK_LOCAL_MEM_FENCE);
        v++;
    }
    out[get_global_id(0)] = v;
}
