/* An image's format, as numbers that one piece of code can work with. So code for an unknown format
   stays small, and for a known one all of this folds to a few shifts. */
#pragma once
#include "image.h"

enum Encoding { ENCODING_INTEGER, ENCODING_HALF, ENCODING_FLOAT, ENCODING_SRGB };

/* Each vector has an element for red, green, blue and alpha. */
typedef struct {
    /* A channel's lowest bit in the texel. */
    int4 offset;
    int4 bits;
    /* -1 where the texel has the channel. */
    int4 present;
    int log2_bytes;
    enum Encoding encoding;
    bool is_signed;
    /* Whether the other channels are copies of red. */
    bool is_replicated;
} Format;

#define ABSENT -1

static constant struct {
    /* Where in the texel each channel is. */
    char slot[4];
    char log2_slots;
} ORDERS[] = {
    [CLK_R - CLK_R] = {{0, ABSENT, ABSENT, ABSENT}, 0},
    [CLK_A - CLK_R] = {{ABSENT, ABSENT, ABSENT, 0}, 0},
    [CLK_RG - CLK_R] = {{0, 1, ABSENT, ABSENT}, 1},
    [CLK_RA - CLK_R] = {{0, ABSENT, ABSENT, 1}, 1},
    [CLK_RGBA - CLK_R] = {{0, 1, 2, 3}, 2},
    [CLK_BGRA - CLK_R] = {{2, 1, 0, 3}, 2},
    [CLK_ARGB - CLK_R] = {{1, 2, 3, 0}, 2},
    [CLK_ABGR - CLK_R] = {{3, 2, 1, 0}, 2},
    [CLK_INTENSITY - CLK_R] = {{0, 0, 0, 0}, 0},
    [CLK_LUMINANCE - CLK_R] = {{0, 0, 0, ABSENT}, 0},
    [CLK_DEPTH - CLK_R] = {{0, ABSENT, ABSENT, ABSENT}, 0},
    [CLK_sRGBA - CLK_R] = {{0, 1, 2, 3}, 2},
    [CLK_sBGRA - CLK_R] = {{2, 1, 0, 3}, 2},
    [CLK_RGB - CLK_R] = {{0, 1, 2, ABSENT}, 0},
};

static constant struct {
    /* Of a channel, or of a whole packed texel. */
    char log2_bytes;
    char encoding;
    bool is_signed;
    /* Only for packed types. */
    char bits[4];
    char offset[4];
} TYPES[] = {
    [CLK_SNORM_INT8 - CLK_SNORM_INT8] = {0, ENCODING_INTEGER, true},
    [CLK_SNORM_INT16 - CLK_SNORM_INT8] = {1, ENCODING_INTEGER, true},
    [CLK_UNORM_INT8 - CLK_SNORM_INT8] = {0, ENCODING_INTEGER, false},
    [CLK_UNORM_INT16 - CLK_SNORM_INT8] = {1, ENCODING_INTEGER, false},
    [CLK_SIGNED_INT8 - CLK_SNORM_INT8] = {0, ENCODING_INTEGER, true},
    [CLK_SIGNED_INT16 - CLK_SNORM_INT8] = {1, ENCODING_INTEGER, true},
    [CLK_SIGNED_INT32 - CLK_SNORM_INT8] = {2, ENCODING_INTEGER, true},
    [CLK_UNSIGNED_INT8 - CLK_SNORM_INT8] = {0, ENCODING_INTEGER, false},
    [CLK_UNSIGNED_INT16 - CLK_SNORM_INT8] = {1, ENCODING_INTEGER, false},
    [CLK_UNSIGNED_INT32 - CLK_SNORM_INT8] = {2, ENCODING_INTEGER, false},
    [CLK_HALF_FLOAT - CLK_SNORM_INT8] = {1, ENCODING_HALF, false},
    [CLK_FLOAT - CLK_SNORM_INT8] = {2, ENCODING_FLOAT, false},
    [CLK_UNORM_SHORT_565 - CLK_SNORM_INT8] = {1, ENCODING_INTEGER, false, {5, 6, 5, 1}, {11, 5, 0}},
    [CLK_UNORM_SHORT_555 - CLK_SNORM_INT8] = {1, ENCODING_INTEGER, false, {5, 5, 5, 1}, {10, 5, 0}},
    [CLK_UNORM_INT_101010 - CLK_SNORM_INT8] =
        {2, ENCODING_INTEGER, false, {10, 10, 10, 2}, {20, 10, 0}},
};

#define FOUR(array) (int4)(array[0], array[1], array[2], array[3])

HELPER Format format_of(Image image) {
    uint channel_order = image->channel_order;
    __auto_type order = &ORDERS[channel_order - CLK_R];
    __auto_type type = &TYPES[image->channel_type - CLK_SNORM_INT8];
    bool is_packed = channel_order == CLK_RGB;
    bool is_srgb = (channel_order == CLK_sRGBA) | (channel_order == CLK_sBGRA);
    int4 slot = FOUR(order->slot), packed_bits = FOUR(type->bits), packed_at = FOUR(type->offset);
    int channel_bits = 8 << type->log2_bytes;
    return (Format){
        .offset = is_packed ? packed_at : GREATER(slot, (int4)0) * channel_bits,
        .bits = is_packed ? packed_bits : (int4)channel_bits,
        .present = slot != ABSENT,
        .log2_bytes = type->log2_bytes + order->log2_slots,
        .encoding = is_srgb ? ENCODING_SRGB : type->encoding,
        .is_signed = type->is_signed,
        .is_replicated = (channel_order == CLK_INTENSITY) | (channel_order == CLK_LUMINANCE),
    };
}

/* All bits of each channel. */
HELPER uint4 field_mask(Format format) { return (uint4)UINT_MAX >> as_uint4(32 - format.bits); }

/* The code that stands for 1. */
HELPER uint4 highest_code(Format format) { return field_mask(format) >> (uint)format.is_signed; }

/* The driver makes no image that spans 2^31 texels. One `int` index makes the cheapest gather. */
HELPER int texel_index(Image image, Format format, int x, int y, int z) {
    int row = image->row_pitch >> format.log2_bytes;
    int slice = image->slice_pitch >> format.log2_bytes;
    return z * slice + y * row + x;
}

/* The texel at `index`, as a `T`. Host memory comes at any alignment. */
#define TEXEL(T, data, index)                                                                      \
    (((global struct __attribute__((packed)) { T value; } *)(data))[index].value)

#define CONVERT(T, x) __builtin_convertvector(x, T)
