//: options -cl-std=CL3.0
#define LANES __attribute__((intel_reqd_sub_group_size(8)))

// In groups of 21 the last sub-group has five lanes.
//: let lane(n) = n % w % 8
//: let start(n) = n - lane(n)
//: let size(n) = min(8, w - n % w / 8 * 8)
//: let end(n) = start(n) + size(n)

LANES kernel void identity(global uint4 *out) {
    out[get_global_id(0)] = (uint4)(get_sub_group_local_id(), get_sub_group_id(),
                                    get_sub_group_size(), get_num_sub_groups());
}
//: launch identity 42 local 21
//: uint out[4 * N] = 99 -> lane(i / 4), i / 4 % w / 8, size(i / 4), 3

LANES kernel void folds(global uchar *in, global int4 *out) {
    size_t i = get_global_id(0);
    uchar x = in[i];
    out[i] = (int4)(sub_group_reduce_add((int)x), sub_group_scan_exclusive_add((float)x),
                    sub_group_scan_inclusive_max((uchar)(125 + i)), sub_group_broadcast((int2)x, 3).y);
}
//: launch folds 42 local 21
//: uchar in[N] = hash(i)
//: int out[4 * N] = 0 -> sum(j, start(i / 4), end(i / 4), in[j]), sum(j, start(i / 4), i / 4, in[j]),
//:   125 + i / 4, in[start(i / 4) + 3]

LANES kernel void exchanges(global long4 *out) {
    long i = get_global_id(0);
    out[i] = (long4)(sub_group_shuffle_xor(i, 5), sub_group_rotate(i, -3),
                     sub_group_clustered_rotate(i, 1, 4), sub_group_clustered_reduce_add(i, 2));
}
//: launch exchanges 32 local 16
//: long out[4 * N] = 0 -> i / 4 ^ 5, start(i / 4) + (i / 4 + 5) % 8, i / 16 * 4 + (i / 4 + 1) % 4,
//:   i / 8 * 4 + 1

// Only the odd lanes take part.
LANES kernel void divergent(global int8 *out) {
    int i = get_global_id(0), lane = get_sub_group_local_id();
    if (lane % 2 == 0) return;
    uint4 ballot = sub_group_ballot(lane != 3);
    out[i] = (int8)(ballot.x, sub_group_elect() != 0, sub_group_broadcast_first(lane),
                    sub_group_ballot_exclusive_scan(ballot), sub_group_ballot_find_msb(ballot),
                    sub_group_non_uniform_scan_exclusive_mul(2),
                    sub_group_non_uniform_all_equal(lane % 2) != 0,
                    sub_group_non_uniform_scan_exclusive_logical_and(lane != 3) != 0);
}
//: let seen(k, l) = k == 0 ? 0xa2 : k == 1 ? l == 1 : k == 2 ? 1 : k == 3 ? (l > 1) + (l > 5) :
//:   k == 4 ? 7 : k == 5 ? 1 << l / 2 : k == 6 ? 1 : l <= 3
//: launch divergent 16 local 16
//: int out[8 * N] = -1 -> i / 8 % 2 ? seen(i % 8, lane(i / 8)) : -1

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
LANES kernel void on_half(global float4 *out) {
    half x = get_global_id(0);
    out[get_global_id(0)] = (float4)(sub_group_reduce_max(x), sub_group_scan_exclusive_min(-x),
                                     sub_group_reduce_add(x), work_group_reduce_max(x));
}
//: launch on_half 42 local 21
//: float out[4 * N] = 9 -> end(i / 4) - 1, lane(i / 4) == 0 ? inf : -1.0 * (i / 4 - 1),
//:   sum(j, start(i / 4), end(i / 4), j), i / 4 / w * w + w - 1
