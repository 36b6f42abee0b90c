// OpenCL C leaves this open, but hashes rely on it.
//: launch k 100
//: int a[N] = 0 -> int((i + 1) * 1103515245) < 0 ? 1 : 2
//: int b[N] = 0x7fffffff - i % 2 -> i % 2 ? 1 : 0
kernel void k(global int *a, global int *b) {
    int g = get_global_id(0);
    a[g] = (g + 1) * 1103515245 < 0 ? 1 : 2;
    b[g] = b[g] + 1 > b[g];
}
