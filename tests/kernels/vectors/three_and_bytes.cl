// Vectors of three are read and written without their neighbours, and lanes keep their order.
//: launch k 37
//: float points[3 * N] = i -> 2 * points[i / 3 * 3 + (i + 2) % 3]
//: uchar pixels[4 * N] = hash(i) -> i / 4 % 2 ? pixels[i] : min(pixels[i ^ 3] + bias[i % 4], 255)
//: uchar bias = 1, 20, 100, 200
kernel void k(global float *points, global uchar4 *pixels, uchar4 bias) {
    size_t g = get_global_id(0);
    vstore3(vload3(g, points).zxy * 2.0f, g, points);
    if (g % 2 == 0) pixels[g] = add_sat(pixels[g].wzyx, bias);
}
