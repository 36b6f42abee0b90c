// An index of 8 or 16 bits wraps in the middle of a packet.
//: launch k 300
//: short table[65536] = i * 7
//: int out[4 * N] = 0 -> table[uchar(g + 250)], table[char(g + 125) + 128],
//:   table[ushort(g + 65531)], table[short(g + 32765) + 32768]
//: let g = i / 4
kernel void k(global const short *table, global int *out) {
    int g = get_global_id(0);
    out[4 * g] = table[(uchar)(g + 250)];
    out[4 * g + 1] = (table + 128)[(char)(g + 125)];
    out[4 * g + 2] = table[(ushort)(g + 65531)];
    out[4 * g + 3] = (table + 32768)[(short)(g + 32765)];
}
