// Sub-groups follow the linear id, so that only the last of a group is short.
//: options -cl-std=CL3.0
//: launch k 42 local 21
//: launch k 5x7 local 5x7
//: uint out[3 * N] = 0 -> size, sum(j, first, first + size, j), first + (l + 1 - first) % size
//: let l = i / 3 % (w * h)
//: let first = l / 8 * 8
//: let size = min(8, w * h - first)
__attribute__((intel_reqd_sub_group_size(8)))
kernel void k(global uint *out) {
    uint l = get_local_linear_id(), size = get_sub_group_size();
    out += 3 * get_global_linear_id();
    out[0] = size;
    out[1] = sub_group_reduce_add(l);
    out[2] = sub_group_shuffle(l, (get_sub_group_local_id() + 1) % size);
}
