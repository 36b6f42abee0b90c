// The work-items that skip a division are the ones for which it would trap.
//: launch k 96
//: int a[N] = -0x80000000, 100, -0x80000000, -77 -> b[i] > 0 ? a[i] / b[i] + a[i] % b[i] : a[i]
//: int b[N] = i % 5 - 1
kernel void k(global int *a, global const int *b) {
    int g = get_global_id(0);
    if (b[g] > 0) a[g] = a[g] / b[g] + a[g] % b[g];
}
