// Clang makes intrinsics of the first eight, an instruction of fmod, and calls of the rest.
kernel void twins(global float16 *out, float x) {
    int exponent, quotient;
    float whole, fraction = __builtin_frexpf(x, &exponent), rest = __builtin_modff(x, &whole);
    *out = (float16)(fraction, exponent, rest, whole, __builtin_ldexpf(x, 2), __builtin_lroundf(x),
                     __builtin_nearbyint(x), __builtin_powif(x, 2), __builtin_fmodf(x, 2),
                     __builtin_hypotf(x * 1.2f, 4), __builtin_cbrt(x * 3.2f), __builtin_ilogbf(x),
                     __builtin_remquof(x, 1, &quotient), __builtin_scalblnf(x, 1L << 40),
                     __builtin_isnan(x) + __builtin_isnormal(x),
                     __builtin_elementwise_floor((float2)x).y);
}
//: launch twins 1
//: float out[16] = 0 -> 0.625, 2, 0.5, 2, 10, 3, 2, 6.25, 0.5, 5, 2, 1, 0.5, inf, 1, 2
//: float x = 2.5
