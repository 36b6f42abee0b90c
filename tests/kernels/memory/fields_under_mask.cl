// The gaps between the fields that are used, and the fields of idle work-items, are left alone.
// The last record lacks its unused fields, so that touching them faults.
//: launch k 77
//: int in[4 * N - 2] = i
//: uchar bytes[3 * N] = i * 7 -> i / 3 % 5 == 2 ? bytes[i] : bytes[i / 3 * 3 + 2 - i % 3]
//: int out[2 * N] = -1 -> i / 2 % 5 == 2 ? -1 : in[i / 2 * 4 + 1 - i % 2]
kernel void k(global const int *in, global uchar *bytes, global int *out) {
    int g = get_global_id(0);
    if (g % 5 == 2) return;
    vstore2((int2)(in[4 * g + 1], in[4 * g]), g, out);
    vstore3(vload3(g, bytes).zyx, g, bytes);
}
