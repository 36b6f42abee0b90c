// A dimension past the last has an id of 0 and a size of 1.
//: launch k 10x6 local 5x2
//: int out[N] = 0 -> n == 0 ? i % W + 1005 : n == 1 ? i / W + 602 : 101
//: let n = i % 5
kernel void k(global int *out) {
    uint slot = get_global_id(1) * 10 + get_global_id(0), d = slot % 5;
    out[slot] = get_global_id(d) + 100 * get_global_size(d) + get_local_size(d);
}
