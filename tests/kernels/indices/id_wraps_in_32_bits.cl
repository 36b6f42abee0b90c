// An id held in an int or a uint loses its stride where the offset makes it wrap.
//: launch k 70 offset 2147483637
//: launch k 70 offset 4294967275
//: long out[3 * N] = 0 -> int(X + i / 3), uint(X + i / 3), int(X + i / 3) < 5
kernel void k(global long *out) {
    int narrow = get_global_id(0);
    uint narrow_unsigned = get_global_id(0);
    out += 3 * (get_global_id(0) - get_global_offset(0));
    out[0] = narrow;
    out[1] = narrow_unsigned;
    out[2] = narrow < 5;
}
