// Addresses are adjacent in the middle of a row, and not at its ends.
//: launch k 70x6
//: launch k 12x9 local 4x3
//: int in[N] = hash(i) % 1000
//: int out[N] = 0 -> at(-1, 0) + 2 * at(1, 0) + 3 * at(0, -1) + 4 * at(2, 1)
//: let at(dx, dy) = in[min(max(i / W + dy, 0), H - 1) * W + min(max(i % W + dx, 0), W - 1)]
int at(global const int *in, int dx, int dy) {
    int width = get_global_size(0), height = get_global_size(1);
    int x = clamp((int)get_global_id(0) + dx, 0, width - 1);
    return in[clamp((int)get_global_id(1) + dy, 0, height - 1) * width + x];
}
kernel void k(global const int *in, global int *out) {
    out[get_global_id(1) * get_global_size(0) + get_global_id(0)] =
        at(in, -1, 0) + 2 * at(in, 1, 0) + 3 * at(in, 0, -1) + 4 * at(in, 2, 1);
}
