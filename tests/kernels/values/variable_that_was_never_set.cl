// OpenCL C leaves this open. Here it is zero on every tier.
//: launch k 40
//: float a[N] = i -> i + 1
//: int b[N] = 3 -> 4
kernel void k(global float *a, global int *b) {
    int g = get_global_id(0), flag;
    float sum;
    sum += a[g];
    a[g] = sum + 1;
    if (!flag) b[g] = 4;
}
