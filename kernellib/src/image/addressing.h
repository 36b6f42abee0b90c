/* From coordinates to texels, one axis at a time. */
#pragma once
#include "image.h"

#define ADDRESSING_BITS 0xe

HELPER uint addressing(Sampler sampler) { return (size_t)sampler & ADDRESSING_BITS; }
HELPER bool is_linear(Sampler sampler) { return (size_t)sampler & CLK_FILTER_LINEAR; }
HELPER bool is_normalized(Sampler sampler) { return (size_t)sampler & CLK_NORMALIZED_COORDS_TRUE; }

/* A texel's place on an axis is `at + beyond`, where `beyond` is the same for all work-items. */
typedef struct {
    int at;
    bool inside;
    int beyond;
} Place;

#define ORIGIN ((Place){0, true})

/* Two neighbours on an axis, and the share that a linear filter gives the second. */
typedef struct {
    Place first;
    Place second;
    float share;
} Span;

HELPER int clamp_to(int at, int size) {
    at = GREATER(at, 0);
    return LESSER(at, size - 1);
}

/* What is outside reads as the border, also where that is undefined. Unlike clamping, this keeps
   neighbouring work-items on neighbouring texels, which makes one vector load. */
HELPER Place locate(Sampler sampler, int at, int size) {
    bool to_edge = addressing(sampler) == CLK_ADDRESS_CLAMP_TO_EDGE;
    return (Place){to_edge ? clamp_to(at, size) : at, to_edge | ((uint)at < (uint)size)};
}

/* In texels, and at most one of them outside the image, even for a NaN. */
HELPER float to_texels(Sampler sampler, float at, int size, float shift, int margin) {
    if (addressing(sampler) == CLK_ADDRESS_REPEAT) at -= floor(at);
    if (addressing(sampler) == CLK_ADDRESS_MIRRORED_REPEAT)
        at = __builtin_fabsf(at - 2 * rint(0.5f * at));
    if (is_normalized(sampler)) at *= size;
    at = GREATER(at - shift, (float)-margin);
    return LESSER(at, (float)(size - 1 + margin));
}

/* Without a linear filter only the first place counts. `finite` says that no texel is infinite or
   NaN, so that one with no share has no effect. */
HELPER Span span(Sampler sampler, float at, int size, bool linear, bool finite) {
    bool repeats = addressing(sampler) == CLK_ADDRESS_REPEAT;
    bool has_border = addressing(sampler) == CLK_ADDRESS_CLAMP;
    bool stays_inside = !repeats & !has_border & (finite | !linear);
    at = to_texels(sampler, at, size, linear ? 0.5f : 0.0f, !stays_inside);
    float whole = floor(at);
    if (stays_inside) {
        /* With neighbours a fixed step apart, even at the edge, all of a filter's loads share one
           vector of indices. */
        int step = linear & (size > 1);
        if (linear) whole = LESSER(whole, (float)(size - 1 - step));
        return (Span){{whole, true}, {whole, true, step}, at - whole};
    }
    int first = whole, second = first + 1;
    if (repeats) {
        first = first < 0 ? size - 1 : first == size ? 0 : first;
        second = first == size - 1 ? 0 : first + 1;
    } else if (!has_border) {
        first = clamp_to(first, size);
        second = LESSER(second, size - 1);
    }
    return (Span){
        {first, !has_border | ((uint)first < (uint)size)},
        {second, !has_border | (second < size)},
        at - whole,
    };
}

HELPER Place locate(Sampler sampler, float at, int size) {
    return span(sampler, at, size, false, false).first;
}

HELPER int layer_of(Image image, int at) { return clamp_to(at, image->array_size); }

HELPER int layer_of(Image image, float at) {
    at = GREATER(at, 0.0f);
    return rint(LESSER(at, (float)(image->array_size - 1)));
}
