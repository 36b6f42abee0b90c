/* The integer functions. */
#include "overloads.h"

#define ANY_SIZE(T)                                                                                \
    BUILTIN T min(T x, T y) { return LESSER(x, y); }                                               \
    BUILTIN T max(T x, T y) { return GREATER(x, y); }                                              \
    BUILTIN T clamp(T x, T low, T high) { return min(max(x, low), high); }                         \
    BUILTIN UNSIGNED(T) abs(T x) { return x < 0 ? -(UNSIGNED(T))x : (UNSIGNED(T))x; }              \
    BUILTIN UNSIGNED(T) abs_diff(T x, T y) {                                                       \
        return (UNSIGNED(T))max(x, y) - (UNSIGNED(T))min(x, y);                                    \
    }                                                                                              \
    BUILTIN T add_sat(T x, T y) { return __builtin_elementwise_add_sat(x, y); }                    \
    BUILTIN T sub_sat(T x, T y) { return __builtin_elementwise_sub_sat(x, y); }                    \
    BUILTIN T hadd(T x, T y) { return (x & y) + ((x ^ y) >> 1); }                                  \
    BUILTIN T rhadd(T x, T y) { return (x | y) - ((x ^ y) >> 1); }                                 \
    BUILTIN T clz(T x) { return __builtin_clzg((UNSIGNED(T))x, BITS(T)); }                         \
    BUILTIN T ctz(T x) { return __builtin_ctzg((UNSIGNED(T))x, BITS(T)); }                         \
    BUILTIN T popcount(T x) { return __builtin_popcountg((UNSIGNED(T))x); }                        \
    BUILTIN T rotate(T x, T count) { return __builtin_elementwise_fshl(x, x, count); }             \
    BUILTIN T mad_hi(T x, T y, T z) { return (UNSIGNED(T))mul_hi(x, y) + (UNSIGNED(T))z; }
EACH_INTEGER(ANY_SIZE)

/* `Wide` has twice the bits of `T`, and its signedness. */
#define WITH_WIDER_TYPE(T, Wide)                                                                   \
    BUILTIN T mul_hi(T x, T y) { return (Wide)x * (Wide)y >> BITS(T); }                            \
    BUILTIN T mad_sat(T x, T y, T z) {                                                             \
        return clamp((Wide)((Wide)x * (Wide)y + z), (Wide)LOWEST(T), (Wide)HIGHEST(T));            \
    }                                                                                              \
    BUILTIN Wide upsample(T high, UNSIGNED(T) low) {                                               \
        return (UNSIGNED(Wide))high << BITS(T) | low;                                              \
    }
WITH_WIDER_TYPE(char, short)
WITH_WIDER_TYPE(uchar, ushort)
WITH_WIDER_TYPE(int, long)
WITH_WIDER_TYPE(uint, ulong)
WITH_WIDER_TYPE(short, int)
WITH_WIDER_TYPE(ushort, uint)

/* By halves, since no SIMD unit has a 128-bit product. LLVM turns the usual orders of this sum back
   into one. */
BUILTIN ulong mul_hi(ulong x, ulong y) {
    ulong x_low = (uint)x, x_high = x >> 32, y_low = (uint)y, y_high = y >> 32;
    ulong first = x_high * y_low + (x_low * y_low >> 32), second = x_low * y_high;
    ulong carry = ((ulong)(uint)first + (uint)second) >> 32;
    return x_high * y_high + (first >> 32) + (second >> 32) + carry;
}

BUILTIN long mul_hi(long x, long y) {
    return mul_hi((ulong)x, (ulong)y) - (ulong)(x >> 63 & y) - (ulong)(y >> 63 & x);
}

BUILTIN ulong mad_sat(ulong x, ulong y, ulong z) {
    return add_sat(x * y, z) | -(ulong)(mul_hi(x, y) != 0);
}

BUILTIN long mad_sat(long x, long y, long z) {
    ulong low = (ulong)x * (ulong)y + (ulong)z;
    long high = mul_hi(x, y) + (z >> 63) + (low < (ulong)z);
    long limit = high >> 63 ^ LONG_MAX;
    return high == (long)low >> 63 ? (long)low : limit;
}

/* A full product costs no more than one of 24 bits. */
#define FAST(T)                                                                                    \
    BUILTIN T mul24(T x, T y) { return (uint)x * (uint)y; }                                        \
    BUILTIN T mad24(T x, T y, T z) { return (uint)x * (uint)y + (uint)z; }
FAST(int)
FAST(uint)
