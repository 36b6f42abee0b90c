// Two buffer objects with bytes in common. The first launch lets the compiler take them for disjoint.
//: launch k 100
//: int a[N + 32] = i -> i < 32 ? i : 5
//: int b[N] = 0 -> 10
//: int seen[N] = 0 -> 5
//: launch k 100
//: int a[N + 32] = i -> i < 32 ? i : 15
//: overlap a + 128
//: int seen[N] = 0 -> 15
//: launch k 100
//: int a[N + 32] = i -> i < 32 ? i : 15
//: sub_buffer a + 128
//: int seen[N] = 0 -> 15
kernel void k(global int *a, global int *b, global int *seen) {
    int g = get_global_id(0);
    a[g + 32] = 5;
    b[g] += 10;
    seen[g] = a[g + 32];
}
