//: options -cl-std=CL3.0
//: let id(n) = n % w

kernel void folds(global long8 *out) {
    int id = get_local_id(0);
    out[get_global_id(0)] = (long8)(
        work_group_reduce_mul(-1.f - id % 2), work_group_scan_exclusive_mul(-2),
        work_group_scan_inclusive_or(1UL << 4 * id), work_group_scan_exclusive_and(~(1 << id)),
        work_group_reduce_xor(3u), work_group_scan_exclusive_logical_and(id != 2 ? 4 : 0),
        work_group_reduce_logical_xor(2 + id), work_group_reduce_add(id));
}
//: let seen(k, d) = k == 0 ? -32 : k == 1 ? (d % 2 ? -1 : 1) * (1 << d) :
//:   k == 2 ? sum(j, 0, d + 1, 1 << 4 * j) : k == 3 ? -(1 << d) : k == 4 ? 3 : k == 5 ? d <= 2 :
//:   k == 6 ? 1 : 55
//: launch folds 22 local 11
//: long out[8 * N] = 0 -> seen(i % 8, id(i / 8))
