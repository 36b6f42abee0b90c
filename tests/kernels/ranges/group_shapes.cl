// Groups that are narrower, shorter and longer than a packet, and last groups that are smaller.
//: options -cl-std=CL3.0
//: launch k 150 local 65
//: launch k 7x9 local 3x5
//: launch k 2x70 local 1x33
//: launch k 70x7 local 64x4
//: launch k 5x4x7 local 2x3x4
//: int out[3 * N] = 0 -> x % w + 100 * (y % h) + 10000 * (z % d),
//:   x / w + 100 * (y / h) + 10000 * (z / d),
//:   (z % d * min(h, H - y / h * h) + y % h) * min(w, W - x / w * w) + x % w
//: let x = i / 3 % W
//: let y = i / 3 / W % H
//: let z = i / 3 / W / H
kernel void k(global int *out) {
    out += 3 * get_global_linear_id();
    out[0] = get_local_id(0) + 100 * get_local_id(1) + 10000 * get_local_id(2);
    out[1] = get_group_id(0) + 100 * get_group_id(1) + 10000 * get_group_id(2);
    out[2] = get_local_linear_id();
}
