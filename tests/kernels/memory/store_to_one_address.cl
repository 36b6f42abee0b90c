// The value stored at a uniform address is that of the one lane that is active.
//: launch k 120 local 40
//: int in[N] = i % 40 == 7 + 11 * (i / 40)
//: int out[3] = 0 -> 51 * i + 7
kernel void k(global const int *in, global int *out) {
    if (in[get_global_id(0)]) out[get_group_id(0)] = get_global_id(0);
}
