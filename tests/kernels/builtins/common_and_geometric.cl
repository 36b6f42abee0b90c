#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void common(global float *in, global float4 *out, float none) {
    size_t i = get_global_id(0);
    float x = in[i];
    out[i] = (float4)(sign(x), clamp((float2)x, -1.0f, 2.0f).y, clamp(x, none, 2.0f), step(0.5f, x));
}
//: launch common 5
//: float in[N] = -0.0, nan, -inf, 0.5, 7
//: float out[4 * N] = 9 ->
//:   -0.0, -0.0, -0.0, 0,  0, -1, 2, 1,  -1, -1, -inf, 0,  1, 0.5, 0.5, 1,  1, 2, 2, 1
//: float none = nan

kernel void blends(global float2 *out) {
    float t = get_global_id(0) * 0.25f;
    out[get_global_id(0)] = (float2)(mix((float3)2, (float3)10, t).z, smoothstep(1.0f, 3.0f, 4 * t));
}
//: launch blends 5
//: float out[2 * N] = 9 -> 2, 0,  4, 0,  6, 0.5,  8, 1,  10, 1

// The squares of these elements underflow or overflow, and their lengths do not.
#define LENGTHS(T)                                                                                 \
    kernel void lengths_##T(global T *scales, global T *lengths, global T##2 * units) {            \
        size_t i = get_global_id(0);                                                               \
        lengths[i] = length((T##3)(3, 0, -4) * scales[i]);                                         \
        units[i] = normalize((T##4)(1, -1, 1, 1) * scales[i]).xy;                                  \
    }
LENGTHS(float)
LENGTHS(double)
//: let power(n) = n == 0 ? 1.0 : n < 0 ? 1 / power(-n) : n % 2 ? 2 * power(n - 1) :
//:   square(power(n / 2))
//: let square(x) = x * x
//: launch lengths_float 6
//: float scales[N] = 1, power(-140), power(-70), power(70), power(125), 0
//: float lengths[N] = 9 -> 5 * scales[i]
//: float units[2 * N] = 9 -> i < 10 ? 0.5 : 0.0, i < 10 ? -0.5 : -0.0
//: launch lengths_double 6
//: double scales[N] = 1, power(-1000) * power(-60), power(-520), power(520), power(1021), 0
//: double lengths[N] = 9 -> 5 * scales[i]
//: double units[2 * N] = 9 -> i < 10 ? 0.5 : 0.0, i < 10 ? -0.5 : -0.0

kernel void unusual(global float2 *v) { v[get_global_id(0)] = normalize(v[get_global_id(0)]); }
//: launch unusual 3
//: float v[2 * N] = -inf, 5,  nan, 1,  -3, inf -> -1, 0,  nan, nan,  -0.0, 1

kernel void products(global float4 *a, global float4 *b, global float4 *crossed, global float *dots) {
    size_t i = get_global_id(0);
    crossed[i] = cross(a[i], b[i]);
    dots[i] = dot(a[i].xyz, b[i].xyz);
}
//: launch products 1
//: float a[4] = 1, 2, 3, 9
//: float b[4] = 4, -5, 6, 9
//: float crossed[4] = 9 -> 27, 6, -13, 0
//: float dots[1] = 9 -> 12
