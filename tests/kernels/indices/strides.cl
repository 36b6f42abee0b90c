// Strided accesses touch neither the elements between nor those past either end.
//: launch k 67
//: launch k 128 local 64
//: float in[3 * N - 2] = i
//: uchar bytes[2 * N - 1] = 9 -> i % 2 ? 9 : i / 2
//: float back[N] = 0 -> in[3 * (N - 1 - i)]
//: long far[17 * N - 16] = 1 -> i % 17 ? 1 : 1 + in[i / 17 / 2]
kernel void k(global const float *in, global uchar *bytes, global float *back, global long *far) {
    int g = get_global_id(0);
    bytes[2 * g] = g;
    back[get_global_size(0) - 1 - g] = in[3 * g];
    far[17 * g] += (long)in[g / 2];
}
