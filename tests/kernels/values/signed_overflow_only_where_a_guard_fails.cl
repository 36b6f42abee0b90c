// LLVM computes the products ahead of their guards, where they overflow.
//: launch k 192 local 64
//: int a[N] = 5 -> i % w >= 62 && (i % w - 62) * 0x40000000 + big > 0x40000000 ? 7 : 5
//: int b[N] = 5 -> small < 4 || i % 2 ? 1 : 0
//: int big = 3
//: int small = 2
kernel void k(global int *a, global int *b, int big, int small) {
    int g = get_global_id(0), l = get_local_id(0);
    if (l >= 62 && (l - 62) * 0x40000000 + big > 0x40000000) a[g] = 7;
    b[g] = small < 4 || (g & 1) || small * 0x40000001 + g > 0;
}
