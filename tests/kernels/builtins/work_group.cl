//: options -cl-std=CL3.0

// Each collective reuses the memory of the one before, at another size of element.
kernel void in_a_row(global int *in, global long4 *out, global float2 *real) {
    size_t i = get_global_id(0);
    int x = in[i];
    int inclusive = work_group_scan_inclusive_add(x);
    long exclusive = work_group_scan_exclusive_add((long)x << 32);
    int total = work_group_reduce_add(x);
    long last = work_group_broadcast((long)x, get_local_size(0) - 1);
    out[i] = (long4)(inclusive, exclusive, total, last);
    real[i] = (float2)(work_group_reduce_min((float)i), work_group_scan_exclusive_max(-(float)i - 1));
}
//: let start(n) = n / w * w
//: let end(n) = min(start(n) + w, N)
//: launch in_a_row 3 local 1
//: launch in_a_row 14 local 7
//: launch in_a_row 100 local 37
//: launch in_a_row 128 local 64
//: int in[N] = hash(i) % 1000 - 500
//: long out[4 * N] = 0 -> sum(j, start(i / 4), i / 4 + 1, in[j]),
//:   sum(j, start(i / 4), i / 4, in[j]) << 32, sum(j, start(i / 4), end(i / 4), in[j]),
//:   in[end(i / 4) - 1]
//: float real[2 * N] = 9 -> start(i / 2), i / 2 % w == 0 ? -inf : -start(i / 2) - 1

kernel void in_two_dimensions(global int4 *out) {
    int i = get_global_linear_id();
    out[i] = (int4)(work_group_broadcast(i, 2, 1), work_group_all(i != 0), work_group_any(i == 20),
                    work_group_scan_exclusive_min(i));
}
//: launch in_two_dimensions 5x6 local 5x3
//: int out[4 * N] = 9 -> i / 60 * 15 + 7, i / 60, i / 60, i / 4 % 15 == 0 ? 0x7fffffff : i / 60 * 15
