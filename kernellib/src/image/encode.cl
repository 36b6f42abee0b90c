/* Encodes colours and stores them as texels. */
#include "format.h"
#include "half.h"

HELPER uint or_all(uint4 parts) { return parts.x | parts.y | parts.z | parts.w; }

HELPER void store(Image image, Format format, int x, int y, int z, uint4 codes) {
    int4 stored = format.is_replicated ? (int4)(-1, 0, 0, 0) : format.present;
    uint4 placed = (codes & field_mask(format) & as_uint4(stored)) << as_uint4(format.offset);
    int4 word = format.offset >> 5;
    uint4 words = (uint4)(or_all(word == 0 ? placed : 0), or_all(word == 1 ? placed : 0),
                          or_all(word == 2 ? placed : 0), or_all(word == 3 ? placed : 0));

    bool inside = ((uint)x < (uint)image->width) & ((uint)y < (uint)image->height) &
                  ((uint)z < (uint)(image->depth * image->array_size));
    if (UNLIKELY(!inside)) return;
    int index = texel_index(image, format, x, y, z);
    switch (format.log2_bytes) {
    case 0: TEXEL(uchar, image->data, index) = words.x; break;
    case 1: TEXEL(ushort, image->data, index) = words.x; break;
    case 2: TEXEL(uint, image->data, index) = words.x; break;
    case 3: TEXEL(uint2, image->data, index) = words.xy; break;
    default: TEXEL(uint4, image->data, index) = words;
    }
}

HELPER int4 lowest_code(Format format) {
    return format.is_signed ? ~as_int4(highest_code(format)) : (int4)0;
}

HELPER uint4 normalized_codes(Format format, float4 color) {
    float4 highest = CONVERT(float4, highest_code(format));
    /* Otherwise GREATER turns a NaN into 0. */
    if (format.is_signed) color = color == color ? color : 0;
    color = GREATER(color * highest, CONVERT(float4, lowest_code(format)));
    return as_uint4(CONVERT(int4, rint(LESSER(color, highest))));
}

HELPER uint half_code(float x) { return as_ushort(__float_to_half(x)); }

/* Above its linear start, the sRGB curve is 1.055 x^(5/12) - 0.055. This polynomial in the fourth
   root of x, a least-squares fit at Chebyshev nodes, is within 0.001 of a code of it. */
HELPER float to_srgb(float x) {
    x = GREATER(x, 0.0f);
    float t = __builtin_sqrtf(__builtin_sqrtf(LESSER(x, 1.0f)));
    float high = ((0.06487499f * t - 0.30604458f) * t + 0.63878304f) * t - 0.8389776f;
    float curve = ((high * t + 1.3602315f) * t + 0.14077537f) * t - 0.059641615f;
    return x < 0.0031308f ? 12.92f * x : curve;
}

BUILTIN void __image_write(Image image, int x, int y, int z, float4 color) {
    Format format = format_of(image);
    if (format.encoding == ENCODING_SRGB)
        color.xyz = (float3)(to_srgb(color.x), to_srgb(color.y), to_srgb(color.z));
    uint4 codes;
    switch (format.encoding) {
    case ENCODING_FLOAT: codes = as_uint4(color); break;
    case ENCODING_HALF:
        codes = (uint4)(half_code(color.x), half_code(color.y), half_code(color.z),
                        half_code(color.w));
        break;
    default: codes = normalized_codes(format, color);
    }
    store(image, format, x, y, z, codes);
}

BUILTIN void __image_write(Image image, int x, int y, int z, int4 color) {
    Format format = format_of(image);
    int4 highest = as_int4(field_mask(format) >> 1);
    color = GREATER(color, ~highest);
    store(image, format, x, y, z, as_uint4(LESSER(color, highest)));
}

BUILTIN void __image_write(Image image, int x, int y, int z, uint4 color) {
    Format format = format_of(image);
    store(image, format, x, y, z, LESSER(color, field_mask(format)));
}
