// The last round is taken by only the first work-items.
//: launch k 96 local 32
//: launch k 7
//: float y[500] = i -> i + 2.5 * x[i]
//: float x[500] = i % 16
//: ulong n = 500
kernel void k(global float *y, global const float *x, ulong n) {
    for (size_t j = get_global_id(0); j < n; j += get_global_size(0)) y[j] += 2.5f * x[j];
}
