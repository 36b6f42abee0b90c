// A guard may shorten the loop over work-items only if it means what it seems to.
//: launch k 140 local 70
//: int out[N] = 0 -> 1 + 4 * (l > 2 && l < 43) + 8 * (l == 0) + 16 * (l >= 40) + 32
//: int negative = -1
//: uint bound = 40
//: let l = i % w
kernel void k(global int *out, int negative, uint bound) {
    int l = get_local_id(0);
    out += get_global_id(0);
    if ((uint)l < (uint)negative) *out += 1;
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (l < negative) *out += 2;
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (l - 3u < bound) *out += 4;
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (l == 0) *out += 8;
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (l >= bound) *out += 16;
    *out += 32;
}
