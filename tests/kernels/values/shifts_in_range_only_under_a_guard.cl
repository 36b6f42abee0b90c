// LLVM drops a shift's `& 31` under its guard, but idle lanes shift too.
//: launch k 256 local 32
//: int a[N] = 5 -> i % w < 4 && (bits >> 8 * (i % w)) & 1 ? 7 : 5
//: int b[N] = 5 -> i % w >= 4 || (bits >> 8 * (i % w)) & 2 ? 1 : 0
//: int c[N] = 5 -> i % w < 3 && (wide >> 24 * (i % w)) & 4 ? 1 : 0
//: int d[N] = 5 -> i % w < 2 && (3 << 20 * (i % w)) > 3 ? 9 : 5
//: uint bits = 0xA5C3971E
//: ulong wide = 0x0004000000000004
kernel void k(global int *a, global int *b, global int *c, global int *d, uint bits, ulong wide) {
    uint g = get_global_id(0), l = get_local_id(0);
    if (l < 4 && (bits >> 8 * l) & 1) a[g] = 7;
    b[g] = l >= 4 || (bits >> 8 * l & 2);
    c[g] = l < 3 ? (wide >> 24 * l & 4) != 0 : 0;
    if (l < 2 && 3 << 20 * l > 3) d[g] = 9;
}
