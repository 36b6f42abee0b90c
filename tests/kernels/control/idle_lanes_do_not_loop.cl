// The lanes past the end of a group would never leave this loop.
//: launch k 21 local 7
//: launch k 67 local 67
//: uint out[N] = 0 -> sum(j, i % w, w, j)
kernel void k(global uint *out) {
    uint total = 0;
    for (ulong j = get_local_id(0); j != get_local_size(0); j++) total += j;
    out[get_global_id(0)] = total;
}
