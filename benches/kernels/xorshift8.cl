kernel void xorshift8(global const uint8 *seed, global uint8 *out, int rounds)
{
    uint8 x = seed[get_global_id(0)];
    for (int r = 0; r < rounds; r++) {
        x ^= x << 13;
        x ^= x >> 17;
        x ^= x << 5;
    }
    out[get_global_id(0)] = x;
}
