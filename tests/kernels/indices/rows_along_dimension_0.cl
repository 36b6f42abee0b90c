// Neighbours in memory are neighbours in dimension 1, so the lanes run along that one.
//: launch product 37x70
//: launch product 32x64 local 8x16
//: int a[W * 5] = i % 7
//: int b[5 * H] = i % 11
//: int c[N] = 0 -> sum(k, 0, 5, a[i / H * 5 + k] * b[k * H + i % H])
//: int depth = 5
kernel void product(global const int *a, global const int *b, global int *c, int depth) {
    int row = get_global_id(0), column = get_global_id(1), width = get_global_size(1), sum = 0;
    for (int k = 0; k < depth; k++)
        sum += a[row * depth + k] * b[k * width + column];
    c[row * width + column] = sum;
}
