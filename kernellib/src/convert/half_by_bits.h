/* Conversions between half and float for CPUs that have no instructions for them. No step depends
   on whether denormals are flushed. */
#pragma once
#include "overloads.h"

/* The difference of the two formats' exponent biases, in float's exponent field. */
#define REBIAS (112 << 23)
/* The bits of a float's fraction that a half lacks. */
#define DROPPED_BITS 13

HELPER float widen_bits(ushort bits) {
    int magnitude = bits & 0x7fff;
    int normal = (magnitude << DROPPED_BITS) + (magnitude >= 0x7c00 ? 2 * REBIAS : REBIAS);
    int denormal = as_int((float)magnitude * 0x1p-24f);
    return as_float((magnitude < 0x400 ? denormal : normal) | (uint)(bits & 0x8000) << 16);
}

HELPER ushort narrow_to_bits(float x) {
    int magnitude = as_int(x) & INT_MAX;
    int rounding = 0xfff + (magnitude >> DROPPED_BITS & 1);
    int normal = (magnitude - REBIAS + rounding) >> DROPPED_BITS;
    /* The last place of 0.5 is the least half. */
    int denormal = as_int(as_float(magnitude) + 0.5f) - as_int(0.5f);
    int bits = magnitude < as_int(0x1p-14f) ? denormal : LESSER(normal, 0x7c00);
    int quiet_nan = 0x7e00 | (magnitude >> DROPPED_BITS & 0x3ff);
    return (x != x ? quiet_nan : bits) | (as_uint(x) >> 16 & 0x8000);
}
