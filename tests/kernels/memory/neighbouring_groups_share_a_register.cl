// A masked store must not write back the elements of other groups, which run at the same time.
//: launch k 30000 local 3
//: uchar out[N] = 0 -> 40
kernel void k(global uchar *out) {
    for (int round = 0; round < 40; round++) {
        if (out[get_global_id(0)] == round) out[get_global_id(0)]++;
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}
