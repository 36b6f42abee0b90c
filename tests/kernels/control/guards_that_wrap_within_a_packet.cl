// A packet's first and last lanes agree on these guards, and the lanes between do not.
//: launch guards 200
//: uint start = 4294967286
//: int out[N] = 0 -> (uint(start + i) > 3) + 2 * (i != 40) + 4 * (int(2147483637 + i) < 2147483640)
kernel void guards(uint start, global int *out) {
    uint i = get_global_id(0);
    if (start + i > 3)
        out[i] += 1;
    if (i != 40)
        out[i] += 2;
    if (as_int(start / 2 - 6 + i) < 2147483640)
        out[i] += 4;
}
