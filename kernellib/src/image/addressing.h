/* From coordinates to texels, one axis at a time. */
#pragma once
#include "image.h"

#define ADDRESSING_BITS 0xe

HELPER uint addressing(Sampler sampler) { return (size_t)sampler & ADDRESSING_BITS; }
HELPER bool is_linear(Sampler sampler) { return (size_t)sampler & CLK_FILTER_LINEAR; }
HELPER bool is_normalized(Sampler sampler) { return (size_t)sampler & CLK_NORMALIZED_COORDS_TRUE; }

/* A texel's place on an axis. */
typedef struct {
    int at;
    bool inside;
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

/* Every coordinate, even a NaN, gives places that are safe to read or not `inside`. */
HELPER Span span(Sampler sampler, float at, int size, bool linear) {
    bool repeats = addressing(sampler) == CLK_ADDRESS_REPEAT;
    bool has_border = addressing(sampler) == CLK_ADDRESS_CLAMP;
    if (repeats) at -= floor(at);
    if (addressing(sampler) == CLK_ADDRESS_MIRRORED_REPEAT)
        at = __builtin_fabsf(at - 2 * rint(0.5f * at));
    if (is_normalized(sampler)) at *= size;
    if (linear) at -= 0.5f;

    int margin = repeats | has_border;
    at = GREATER(at, (float)-margin);
    at = LESSER(at, (float)(size - 1 + margin));
    float whole = floor(at);
    int first = whole;
    if (repeats) first = first < 0 ? size - 1 : first == size ? 0 : first;
    int second = first + 1;
    if (repeats) second = second == size ? 0 : second;
    if (!has_border) second = LESSER(second, size - 1);
    return (Span){
        {first, !has_border | ((uint)first < (uint)size)},
        {second, !has_border | (second < size)},
        at - whole,
    };
}

HELPER Place locate(Sampler sampler, float at, int size) {
    return span(sampler, at, size, false).first;
}

HELPER int layer_of(Image image, int at) { return clamp_to(at, image->array_size); }

HELPER int layer_of(Image image, float at) {
    at = GREATER(at, 0.0f);
    return rint(LESSER(at, (float)(image->array_size - 1)));
}
