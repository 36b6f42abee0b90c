// Narrowing is a shuffle, which must not read the element before the buffer.
//: options -cl-std=CL3.0
//: launch k 2 local 2
//: launch k 37
//: long in[N - 1] = hash(i)
//: uint out[N] = 0 -> i == 0 ? 17 : in[i - 1]
kernel void k(global const long *in, global uint *out) {
    long g = get_global_linear_id();
    out[g] = (uint)((int)g ? in[(uint)g - 1] : 17);
}
