/* cl_khr_integer_dot_product. */
#include "overloads.h"

/* Shifts, not a cast to a vector, keep the bytes of a packed operand in 32-bit lanes. */
HELPER int4 unpack_u(uint x) { return as_int4((uint4)x >> (uint4)(0, 8, 16, 24) & 0xff); }
HELPER int4 unpack_s(uint x) { return as_int4((uint4)x << (uint4)(24, 16, 8, 0)) >> 24; }

#define SUM_OF_PRODUCTS(a, b) (a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w)

#define DOTS(Result, A, B, a_sign, b_sign)                                                         \
    BUILTIN Result dot(A a, B b) { return SUM_OF_PRODUCTS(a, b); }                                 \
    BUILTIN Result dot_acc_sat(A a, B b, Result sum) {                                             \
        return __builtin_elementwise_add_sat(dot(a, b), sum);                                      \
    }                                                                                              \
    BUILTIN Result dot_4x8packed_##a_sign##b_sign##_##Result(uint packed_a, uint packed_b) {       \
        int4 a = unpack_##a_sign(packed_a), b = unpack_##b_sign(packed_b);                         \
        return SUM_OF_PRODUCTS(a, b);                                                              \
    }                                                                                              \
    BUILTIN Result dot_acc_sat_4x8packed_##a_sign##b_sign##_##Result(uint a, uint b, Result sum) { \
        Result product = dot_4x8packed_##a_sign##b_sign##_##Result(a, b);                          \
        return __builtin_elementwise_add_sat(product, sum);                                        \
    }
DOTS(uint, uchar4, uchar4, u, u)
DOTS(int, char4, char4, s, s)
DOTS(int, uchar4, char4, u, s)
DOTS(int, char4, uchar4, s, u)
