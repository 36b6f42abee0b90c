// True is 1 for a scalar and -1 for a vector's element, whatever the element's size.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void tests(global float *in, global int4 *scalar, global long4 *vector) {
    size_t i = get_global_id(0);
    float x = in[i];
    double4 v = x;
    scalar[i] = (int4)(isnormal(x), isfinite(x), signbit(x) & !isnan(x), islessgreater(x, 0.0f));
    vector[i] = (long4)(isnan(v).x, isinf(v).y, isnotequal(v, v).z, isless(v, 0).w);
}
//: launch tests 6
//: float in[N] = 1, -0.0, 1e-40, -inf, nan, -3e38
//: int scalar[4 * N] = 7 -> 1, 1, 0, 1,  0, 1, 1, 0,  0, 1, 0, 1,  0, 0, 1, 1,  0, 0, 0, 0,  1, 1, 1, 1
//: long vector[4 * N] = 7 ->
//:   0, 0, 0, 0,  0, 0, 0, 0,  0, 0, 0, 0,  0, -1, 0, -1,  -1, 0, -1, 0,  0, 0, 0, -1

// A scalar mask counts as a whole, and of a vector's only the top bits do.
kernel void masks(global uint2 *mask, global float4 *out, global int2 *folded) {
    size_t i = get_global_id(0);
    uint2 m = mask[i];
    out[i] = (float4)(select(1.0f, 2.0f, m.x), select((float2)1, (float2)2, m),
                      bitselect(3.0f, -3.0f, as_float(m.x & 0x80000000)));
    folded[i] = (int2)(any(as_int2(m)), all(as_int2(m).xyx));
}
//: launch masks 4
//: uint mask[2 * N] = 0, 1,  1, 0x80000000,  0x80000000, 0x7fffffff,  0xffffffff, 0x80000001
//: float out[4 * N] = 0 -> 1, 1, 1, 3,  2, 1, 2, 3,  2, 2, 1, -3,  2, 2, 2, -3
//: int folded[2 * N] = 7 -> 0, 0,  1, 0,  1, 0,  1, 1

// Only as many bits of an index count as the sources need.
kernel void shuffles(global short8 *in, global ushort4 *mask, global short4 *one, global short4 *two) {
    size_t i = get_global_id(0);
    one[i] = shuffle(in[i].lo.lo, mask[i]);
    two[i] = shuffle2(in[i], -in[i], mask[i]);
}
//: launch shuffles 21
//: short in[8 * N] = i + 1
//: ushort mask[4 * N] = hash(i)
//: short one[4 * N] = 0 -> in[i / 4 * 8 + mask[i] % 2]
//: short two[4 * N] = 0 -> in[i / 4 * 8 + mask[i] % 8] * (mask[i] & 8 ? -1 : 1)
