// Fewer work-items take part at each level, down to part of one packet.
//: launch k 512 local 256
//: launch k 24 local 8
//: launch k 3 local 1
//: long in[N] = hash(i) % 1000000000000
//: long out[N / w] = 0 -> sum(j, i * w, i * w + w, in[j])
//: local 8 * w
kernel void k(global const long *in, global long *out, local long *part) {
    uint l = get_local_id(0);
    part[l] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint s = get_local_size(0) / 2; s > 0; s >>= 1) {
        if (l < s) part[l] += part[l + s];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (l == 0) out[get_group_id(0)] = part[0];
}
