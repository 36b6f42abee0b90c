/* Conversions to an integer type. Those from floating point always saturate, as casts do. */
#pragma once
#include "half.h"
#include "limits.h"

/* The cast that follows rounds toward zero. */
#define ROUND(x) (x)
#define ROUND_rtz(x) (x)
#define ROUND_rte rint
#define ROUND_rtp ceil
#define ROUND_rtn floor

#define FROM_INTEGER(From, To, mode)                                                               \
    BUILTIN To convert_##To##mode(From x) { return x; }                                            \
    BUILTIN To convert_##To##_sat##mode(From x) {                                                  \
        if ((long)LOWEST(From) < (long)LOWEST(To)) x = GREATER(x, (From)LOWEST(To));               \
        if ((ulong)HIGHEST(From) > (ulong)HIGHEST(To)) x = LESSER(x, (From)HIGHEST(To));           \
        return x;                                                                                  \
    }

/* GREATER turns a NaN into the lowest value, which for an unsigned type is the 0 that it needs. */
#define FROM_FLOATING(From, To, mode)                                                              \
    BUILTIN To convert_##To##_sat##mode(From x) {                                                  \
        if (IS_SIGNED(To)) x = x == x ? x : 0;                                                     \
        x = GREATER(x, (From)LOWEST(To));                                                          \
        if (HOLDS_EXACTLY(From, To)) {                                                             \
            x = LESSER(x, (From)HIGHEST(To));                                                      \
            /* `int` is the one type that every SIMD unit converts to. */                          \
            return sizeof(To) < sizeof(int) ? (To)(int)ROUND##mode(x) : (To)ROUND##mode(x);        \
        }                                                                                          \
        x = ROUND##mode(x);                                                                        \
        return x >= PAST_HIGHEST(To, From) ? HIGHEST(To) : (To)x;                                  \
    }                                                                                              \
    BUILTIN To convert_##To##mode(From x) { return convert_##To##_sat##mode(x); }

#define FROM_HALF(To, name)                                                                        \
    BUILTIN To convert_##To##name(half x) { return convert_##To##name(__half_to_float(x)); }

#define IN_MODE(To, mode)                                                                          \
    EACH_INTEGER(FROM_INTEGER, To, mode)                                                           \
    FROM_FLOATING(float, To, mode)                                                                 \
    FROM_FLOATING(double, To, mode)                                                                \
    FROM_HALF(To, mode)                                                                            \
    FROM_HALF(To, _sat##mode)

#define TO_INTEGER(To)                                                                             \
    IN_MODE(To, ) IN_MODE(To, _rte) IN_MODE(To, _rtz) IN_MODE(To, _rtp) IN_MODE(To, _rtn)
