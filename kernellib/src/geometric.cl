/* The geometric functions. */
#include "overloads.h"

DEFINE_MULTIPLY_ADD(float)
DEFINE_MULTIPLY_ADD(double)

#define SQRT __builtin_elementwise_sqrt
#define FABS __builtin_elementwise_abs
#define COPYSIGN __builtin_elementwise_copysign

/* Only SPIR-V has these for more than four elements. */
#define DOT(n, T)                                                                                  \
    BUILTIN T dot(T##n a, T##n b) {                                                                \
        T sum = a.x * b.x;                                                                         \
        _Pragma("unroll") for (int i = 1; i < n; i++) sum = multiply_add(a[i], b[i], sum);         \
        return sum;                                                                                \
    }

/* Not fused, so that the cross product of a vector with itself is zero. */
#define CROSS(T)                                                                                   \
    BUILTIN T##3 cross(T##3 a, T##3 b) { return a.yzx * b.zxy - a.zxy * b.yzx; }                   \
    BUILTIN T##4 cross(T##4 a, T##4 b) { return (T##4)(cross(a.xyz, b.xyz), (T)0); }

/* A sum of squares that is below `tiny` has lost bits to underflow. Then, and after an overflow,
   the vector is scaled by `grow` or `shrink` and summed again. */
#define LENGTHS(n, T, tiny, grow, shrink)                                                          \
    BUILTIN T length(T##n p) {                                                                     \
        T squares = dot(p, p);                                                                     \
        if (UNLIKELY((squares < tiny) | (squares == INFINITY))) {                                  \
            p *= squares < tiny ? grow : shrink;                                                   \
            return SQRT(dot(p, p)) * (squares < tiny ? 1 / grow : 1 / shrink);                     \
        }                                                                                          \
        return SQRT(squares);                                                                      \
    }                                                                                              \
    BUILTIN T distance(T##n a, T##n b) { return length(a - b); }                                   \
    BUILTIN T##n normalize(T##n p) {                                                               \
        T squares = dot(p, p);                                                                     \
        if (UNLIKELY((squares < tiny) | (squares == INFINITY))) {                                  \
            p *= squares < tiny ? grow : shrink;                                                   \
            T##n infinite_part = COPYSIGN(FABS(p) == (T)INFINITY ? (T##n)1 : (T##n)0, p);          \
            p = dot(p, p) == INFINITY ? infinite_part : p;                                         \
            squares = dot(p, p);                                                                   \
            squares = squares == 0 ? 1 : squares;                                                  \
        }                                                                                          \
        return p * (1 / SQRT(squares));                                                            \
    }

#define SCALAR(T)                                                                                  \
    BUILTIN T dot(T a, T b) { return a * b; }                                                      \
    BUILTIN T length(T p) { return FABS(p); }                                                      \
    BUILTIN T distance(T a, T b) { return FABS(a - b); }                                           \
    BUILTIN T normalize(T p) { return FABS(p) > 0 ? COPYSIGN((T)1, p) : p; }
EACH_FLOATING(SCALAR)

#define GEOMETRIC(T, ...)                                                                          \
    EACH_WIDTH(DOT, T)                                                                             \
    CROSS(T)                                                                                       \
    LENGTHS(2, T, __VA_ARGS__) LENGTHS(3, T, __VA_ARGS__) LENGTHS(4, T, __VA_ARGS__)
GEOMETRIC(float, 0x1p-100f, 0x1p100f, 0x1p-66f)
GEOMETRIC(double, 0x1p-960, 0x1p600, 0x1p-514)

#define WIDEN(n, x) __builtin_convertvector(x, float##n)
#define NARROW(n, x) __builtin_convertvector(x, half##n)

#define HALF_DOT(n)                                                                                \
    BUILTIN half dot(half##n a, half##n b) { return dot(WIDEN(n, a), WIDEN(n, b)); }
EACH_WIDTH(HALF_DOT)

#define HALF_CROSS(n)                                                                              \
    BUILTIN half##n cross(half##n a, half##n b) {                                                  \
        return NARROW(n, cross(WIDEN(n, a), WIDEN(n, b)));                                         \
    }
HALF_CROSS(3)
HALF_CROSS(4)

#define HALF_LENGTHS(n)                                                                            \
    BUILTIN half length(half##n p) { return fast_length(WIDEN(n, p)); }                            \
    BUILTIN half distance(half##n a, half##n b) {                                                  \
        return fast_distance(WIDEN(n, a), WIDEN(n, b));                                            \
    }                                                                                              \
    BUILTIN half##n normalize(half##n p) { return NARROW(n, normalize(WIDEN(n, p))); }
HALF_LENGTHS(2)
HALF_LENGTHS(3)
HALF_LENGTHS(4)

BUILTIN float fast_length(float p) { return length(p); }
BUILTIN float fast_distance(float a, float b) { return distance(a, b); }
BUILTIN float fast_normalize(float p) { return normalize(p); }

#define FAST_LENGTHS(T)                                                                            \
    BUILTIN float fast_length(T p) { return SQRT(dot(p, p)); }                                     \
    BUILTIN float fast_distance(T a, T b) { return fast_length(a - b); }                           \
    BUILTIN T fast_normalize(T p) {                                                                \
        float squares = dot(p, p);                                                                 \
        return p * half_rsqrt(squares < FLT_MIN ? 1.0f : squares);                                 \
    }
FAST_LENGTHS(float2)
FAST_LENGTHS(float3)
FAST_LENGTHS(float4)
