// A factor and its negation, both used on each side of a barrier, stay each work-item's own.
//: launch k 128 local 32
//: double xs[N] = hash(i) % 200 -> up + slopes[i] * down
//: double ys[N] = hash(i + N) % 200 -> up - slopes[i] * down
//: double slopes[N] = hash(i + 2 * N) % 200 + 1
//: let up = xs[i] + slopes[i] * ys[i]
//: let down = xs[i] - slopes[i] * ys[i]
kernel void k(global double *xs, global double *ys, global const double *slopes) {
    size_t g = get_global_id(0);
    double k = slopes[g], up = fma(k, ys[g], xs[g]), down = fma(-k, ys[g], xs[g]);
    barrier(CLK_LOCAL_MEM_FENCE);
    xs[g] = fma(k, down, up);
    ys[g] = fma(-k, down, up);
}
