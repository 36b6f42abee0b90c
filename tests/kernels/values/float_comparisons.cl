// NaN is unordered, the zeros are equal, and subnormal numbers are kept.
//: launch k 48
//: float a[N] = nan, -0.0, 1e-40, inf, -inf, 1.5 -> a[i] < b[i] ? a[i] : b[i]
//: float b[N] = 0.0, nan, 2e-40, inf, 1.5, -0.0, -inf, 1e-40
//: int out[N] = 0 -> (a[i] == b[i]) + 2 * (a[i] != b[i]) + 4 * !(a[i] >= b[i])
kernel void k(global float *a, global const float *b, global int *out) {
    int g = get_global_id(0);
    out[g] = (a[g] == b[g]) + 2 * (a[g] != b[g]) + 4 * !(a[g] >= b[g]);
    a[g] = a[g] < b[g] ? a[g] : b[g];
}
