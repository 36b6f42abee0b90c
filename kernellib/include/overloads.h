/* Macros that define a builtin for many types. */
#pragma once

#define BUILTIN __attribute__((overloadable))
#define HELPER static inline __attribute__((overloadable, always_inline))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* Each list calls `F(type, ...)` for each of its types. */
#define EACH_SIGNED(F, ...)                                                                        \
    F(char, ##__VA_ARGS__) F(short, ##__VA_ARGS__) F(int, ##__VA_ARGS__) F(long, ##__VA_ARGS__)
#define EACH_UNSIGNED(F, ...)                                                                      \
    F(uchar, ##__VA_ARGS__) F(ushort, ##__VA_ARGS__) F(uint, ##__VA_ARGS__) F(ulong, ##__VA_ARGS__)
#define EACH_INTEGER(F, ...) EACH_SIGNED(F, ##__VA_ARGS__) EACH_UNSIGNED(F, ##__VA_ARGS__)
#define EACH_FLOATING(F, ...)                                                                      \
    F(half, ##__VA_ARGS__) F(float, ##__VA_ARGS__) F(double, ##__VA_ARGS__)
#define EACH_SCALAR(F, ...) EACH_INTEGER(F, ##__VA_ARGS__) EACH_FLOATING(F, ##__VA_ARGS__)

/* Calls `F(width, ...)` for each width of vector. */
#define EACH_WIDTH(F, ...)                                                                         \
    F(2, ##__VA_ARGS__) F(3, ##__VA_ARGS__) F(4, ##__VA_ARGS__) F(8, ##__VA_ARGS__)                \
    F(16, ##__VA_ARGS__)

#define PASTE_TOKENS(a, b) a##b
#define PASTE(a, b) PASTE_TOKENS(a, b)

/* The integer types of the same size as a scalar type. */
#define SIGNED(T) SIGNED_##T
#define UNSIGNED(T) PASTE(u, SIGNED(T))
#define SIGNED_char char
#define SIGNED_uchar char
#define SIGNED_short short
#define SIGNED_ushort short
#define SIGNED_half short
#define SIGNED_int int
#define SIGNED_uint int
#define SIGNED_float int
#define SIGNED_long long
#define SIGNED_ulong long
#define SIGNED_double long

#define BITS(T) ((int)sizeof(T) * 8)
#define BITCAST(T, x) __builtin_astype((x), T)
#define IS_SIGNED(T) ((T)(-1) < (T)0)
/* The range of an integer type. */
#define HIGHEST(T) ((T)(~0UL >> (64 - BITS(T) + IS_SIGNED(T))))
#define LOWEST(T) ((T) ~HIGHEST(T))

/* One instruction each. With a NaN they give `b`. */
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))

/* `a * b + c`, fused wherever the target fuses a program's own expressions. */
#define DEFINE_MULTIPLY_ADD(T)                                                                     \
    HELPER T multiply_add(T a, T b, T c) {                                                         \
        _Pragma("clang fp contract(on)") return a * b + c;                                         \
    }
