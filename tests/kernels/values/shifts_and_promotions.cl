// A shift count is taken modulo the width, which for a narrow scalar is that of an int.
//: launch k 70
//: ulong out[4 * N] = 0 -> uint(0x81 << g % 32), 0x81 << g % 64, uchar(0x81 << g % 8), -128 >> g % 32
//: let g = i / 4
kernel void k(global ulong *out) {
    uint g = get_global_id(0);
    out[4 * g] = 0x81u << g;
    out[4 * g + 1] = 0x81ul << g;
    out[4 * g + 2] = ((uchar2)(0x81) << (uchar2)(g)).y;
    out[4 * g + 3] = (char)-128 >> g;
}
