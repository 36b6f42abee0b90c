//: launch in_kernel 128 local 64
//: launch in_helper 128 local 64
//: launch by_trap 128 local 64
//: launch in_default 128 local 64
//: int a[N] = 0 -> i < n ? 1 : 0
//: int failed[N] = 0 -> i < n ? 0 : 1
//: int n = 77
kernel void in_kernel(global int *a, global int *failed, int n) {
    int g = get_global_id(0);
    failed[g] = g >= n;
    if (g >= n) __builtin_unreachable();
    a[g] = 1;
}

__attribute__((noinline, noreturn)) void report(global int *failed) {
    *failed = 1;
    __builtin_unreachable();
}

int checked(int index, int n, global int *failed) {
    if (index >= n) report(failed + index);
    return index;
}

kernel void in_helper(global int *a, global int *failed, int n) {
    int g = get_global_id(0);
    a[checked(g, n, failed)] = 1 + checked(0, n, failed);
}

kernel void by_trap(global int *a, global int *failed, int n) {
    int g = get_global_id(0);
    if (g >= n) failed[g] = 1, __builtin_trap();
    barrier(CLK_GLOBAL_MEM_FENCE);
    a[g] = 1;
}

kernel void in_default(global int *a, global int *failed, int n) {
    int g = get_global_id(0), state = 0;
    if (g >= n) failed[g] = state = 1;
    switch (state) {
    case 0: break;
    default: __builtin_unreachable();
    }
    a[g] = 1;
}
