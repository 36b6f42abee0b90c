/* Conversions between float and bfloat16, which is the upper half of a float. */
#include "overloads.h"

/* Rounds to nearest even. A NaN stays one. */
BUILTIN ushort intel_convert_bfloat16_as_ushort(float x) {
    uint bits = as_uint(x), rounded = bits + 0x7fff + (bits >> 16 & 1);
    return (x == x ? rounded : bits | 0x400000) >> 16;
}

BUILTIN float intel_convert_as_bfloat16_float(ushort x) { return as_float((uint)x << 16); }

#define EACH_ELEMENT(n) _Pragma("unroll") for (int i = 0; i < n; i++)

#define VECTORS(n)                                                                                 \
    BUILTIN ushort##n intel_convert_bfloat16##n##_as_ushort##n(float##n x) {                       \
        ushort##n result = 0;                                                                      \
        EACH_ELEMENT(n) result[i] = intel_convert_bfloat16_as_ushort(x[i]);                        \
        return result;                                                                             \
    }                                                                                              \
    BUILTIN float##n intel_convert_as_bfloat16##n##_float##n(ushort##n x) {                        \
        float##n result = 0;                                                                       \
        EACH_ELEMENT(n) result[i] = intel_convert_as_bfloat16_float(x[i]);                         \
        return result;                                                                             \
    }
EACH_WIDTH(VECTORS)

/* The names under which SYCL's modules import them. */
ushort __devicelib_ConvertFToBF16INTEL(const float *x) {
    return intel_convert_bfloat16_as_ushort(*x);
}

float __devicelib_ConvertBF16ToFINTEL(const ushort *x) { return intel_convert_as_bfloat16_float(*x); }

#define ARRAYS(n)                                                                                  \
    void __devicelib_ConvertFToBF16INTELVec##n(const float *from, ushort *to) {                    \
        EACH_ELEMENT(n) to[i] = __devicelib_ConvertFToBF16INTEL(from + i);                         \
    }                                                                                              \
    void __devicelib_ConvertBF16ToFINTELVec##n(const ushort *from, float *to) {                    \
        EACH_ELEMENT(n) to[i] = __devicelib_ConvertBF16ToFINTEL(from + i);                         \
    }
ARRAYS(1)
EACH_WIDTH(ARRAYS)
