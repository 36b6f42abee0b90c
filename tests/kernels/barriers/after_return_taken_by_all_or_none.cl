// A return that depends on the work-item may precede a barrier if the whole group agrees on it.
//: launch k 40 local 8
//: launch k 72 local 24
//: int in[24] = hash(i) % 999
//: int out[N] = -1 -> i < 24 ? max(in[i / w * w], max(in[i / w * w + 1], in[i / w * w + 2])) : -1
//: uint count = 24
kernel void k(global const int *in, global int *out, uint count) {
    local int peak;
    size_t g = get_global_id(0), me = get_local_id(0);
    if (g >= count) return;
    if (me == 7) peak = -1;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me < 3) {
        if (in[g] < 0) return;
        atomic_max(&peak, in[g]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[g] = peak;
}
