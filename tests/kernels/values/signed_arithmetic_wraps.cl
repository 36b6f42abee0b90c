// OpenCL C leaves this open, but hashes rely on it.
//: launch k 100
//: int a[N] = 0 -> int((i + 1) * 1103515245) < 0 ? 1 : 2
//: int b[N] = 0x7fffffff - i % 2 -> i % 2 ? 1 : 0
kernel void k(global int *a, global int *b) {
    int g = get_global_id(0);
    a[g] = (g + 1) * 1103515245 < 0 ? 1 : 2;
    b[g] = b[g] + 1 > b[g];
}

//: launch of_bytes 16
//: uchar in[N] = 200
//: int out[N] = 0x7fffffff -> 3
kernel void of_bytes(global uchar *in, global int *out) {
    int i = get_global_id(0), hash = in[i] * 16777619, x = out[i];
    out[i] = (hash < 0) + 2 * (x + 1 < x);
}
