//: launch flip 131x77
//: launch flip 5x300x2
//: int in[N] = hash(i)
//: int out[N] = 0 -> in[i / (W * H) * W * H + i % H * W + i / H % W]
kernel void flip(global const int *in, global int *out) {
    size_t x = get_global_id(0), y = get_global_id(1), w = get_global_size(0), h = get_global_size(1);
    size_t slice = get_global_id(2) * w * h;
    out[slice + x * h + y] = in[slice + y * w + x];
}
