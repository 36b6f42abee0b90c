kernel void mix64(global ulong *out, int rounds)
{
    ulong x = get_global_id(0);
    for (int r = 0; r < rounds; r++) {
        x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9ul;
        x = rotate(x, 27ul) + r;
    }
    out[get_global_id(0)] = x;
}
