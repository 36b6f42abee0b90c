// The components run in batches, and meet only at the end.
//: launch k 21
//: let stir(v, n) = n == 0 ? v : stir(uint(v * 5 + 1) ^ v >> 3, n - 1)
//: uint out[N] = 0 -> sum(c, 0, 16, stir(i * 16 + c, 4 * rounds))
//: int rounds = 2
#define STIR v = (v * 5 + 1) ^ (v >> 3);
kernel void k(global uint *out, int rounds) {
    uint16 v = (uint)get_global_id(0) * 16 + (uint16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    for (int r = 0; r < rounds; r++) { STIR STIR STIR STIR }
    uint8 eight = v.lo + v.hi;
    uint4 four = eight.lo + eight.hi;
    out[get_global_id(0)] = four.x + four.y + four.z + four.w;
}
