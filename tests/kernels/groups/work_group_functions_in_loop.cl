// One round's result must not be overwritten by the next round's operands.
//: options -cl-std=CL3.0
//: launch k 170 local 70
//: int in[N] = hash(i) % 50
//: int out[N] = 0 -> sum(r, 0, 3, sum(j, first, i, in[j] + r) + in[first + r]
//:   + sum(j, first, min(first + w, N), in[j] * r))
//: let first = i / w * w
kernel void k(global const int *in, global int *out) {
    int g = get_global_id(0);
    for (int r = 0; r < 3; r++)
        out[g] += work_group_scan_exclusive_add(in[g] + r) + work_group_broadcast(in[g], r) +
                  work_group_reduce_add(in[g] * r);
}
