// Lane 0 is idle and its index wraps, which must not spoil the address of the others.
//: launch k 130
//: launch k 64 local 64
//: int in[N - 1] = 3 * i
//: int out[N] = -1 -> i > 0 ? in[i - 1] : -1
//: int shifted[N - 2] = 0 -> i + 2
kernel void k(global const int *in, global int *out, global int *shifted) {
    uint g = get_global_id(0);
    if (g > 0) out[g] = in[g - 1];
    if (g - 2 < (uint)get_global_size(0)) shifted[g - 2] = g;
}
