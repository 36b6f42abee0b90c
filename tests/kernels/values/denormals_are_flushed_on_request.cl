// Results and operands are both flushed, and what half precision stores is not.
//: options -cl-denorms-are-zero
//: launch k 40
//: uint small[N] = 0x00800000 + i -> 0
//: uint denormal[N] = 0x00400000 + i -> 0
//: ushort halves[N] = i + 1 -> 2 * (i + 1)
kernel void k(global float *small, global float *denormal, global half *halves) {
    size_t g = get_global_id(0);
    small[g] *= 0.25f;
    denormal[g] *= 1024;
    vstore_half(2 * vload_half(g, halves), g, halves);
}
