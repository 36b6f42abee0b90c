// The second launch breaks what the first one let the compiler assume.
//: launch k 100
//: int a[N] = i -> 5
//: int b[N] = 2 * i -> 2 * i + 5
//: launch k 100
//: int a[N] = i -> 10
//: alias a
kernel void k(global int *a, global int *b) {
    int g = get_global_id(0);
    a[g] = 5;
    b[g] += a[g];
}
