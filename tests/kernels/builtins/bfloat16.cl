// Ties go to even, the largest float to infinity, and a NaN with only low bits stays a NaN.
kernel void narrow(global uint2 *bits, global ushort2 *narrowed, global float *widened) {
    size_t i = get_global_id(0);
    narrowed[i] = intel_convert_bfloat162_as_ushort2(as_float2(bits[i]));
    widened[i] = intel_convert_as_bfloat16_float(narrowed[i].x);
}
//: launch narrow 3
//: uint bits[6] = 0x3f808000, 0x3f818000, 0xbf808001, 0x7f7fffff, 0x7f800001, 1
//: ushort narrowed[6] = 0 -> 0x3f80, 0x3f82, 0xbf81, 0x7f80, 0x7fc0, 0
//: float widened[3] = 0 -> 1, -1.0078125, nan
