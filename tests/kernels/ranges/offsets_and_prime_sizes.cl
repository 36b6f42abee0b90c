// With no local size, each work-item runs once, and each launch has its own offset.
//: launch k 1009
//: launch k 1009 offset 13
//: launch k 1009 offset 4294967301
//: launch k 67x11 offset 0x1000
//: launch k 3x5x31 offset 7x0x9
//: launch k 1x1x70
//: ulong out[4 * N] = 0 -> X + i / 4 % W, Y + i / 4 / W % H, Z + i / 4 / W / H,
//:   D > 1 ? 3 : H > 1 ? 2 : 1
kernel void k(global ulong *out) {
    size_t slot = 0;
    for (int d = 2; d >= 0; d--)
        slot = slot * get_global_size(d) + get_global_id(d) - get_global_offset(d);
    for (uint d = 0; d < 3; d++) out[4 * slot + d] = get_global_id(d);
    out[4 * slot + 3] += get_work_dim();
}
