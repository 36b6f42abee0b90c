/* Conversions from integers to float and double. */
#pragma once
#include "directed.h"
#include "limits.h"

#define FROM_INTEGER(From, To, mode)                                                               \
    BUILTIN To convert_##To##mode(From x) {                                                        \
        To nearest = x;                                                                            \
        if (HOLDS_EXACTLY(To, From)) return nearest;                                               \
        bool past = nearest >= PAST_HIGHEST(From, To);                                             \
        From back = past ? (To)0 : nearest;                                                        \
        return correct##mode(nearest, past | (back > x), !past & (back < x));                      \
    }

#define FROM_INTEGERS(To, mode) EACH_INTEGER(FROM_INTEGER, To, mode)
