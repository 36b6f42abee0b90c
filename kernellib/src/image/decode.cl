/* Loads texels, decodes them and filters them. */
#include "addressing.h"
#include "format.h"
#include "half.h"
#include "primitives.h"
#include "srgb.h"

DEFINE_MULTIPLY_ADD(float4)

/* A texel of all zeros decodes to the border colour of every format. */
HELPER uint4 load(global uchar *data, Format format, int index, bool inside) {
    uint4 words = 0;
    if (!inside) return words;
    switch (format.log2_bytes) {
    case 0: words.x = TEXEL(uchar, data, index); break;
    case 1: words.x = TEXEL(ushort, data, index); break;
    case 2: words.x = TEXEL(uint, data, index); break;
    case 3: words.xy = TEXEL(uint2, data, index); break;
    default: words = TEXEL(uint4, data, index);
    }
    return words;
}

/* Each channel's code, extended to 32 bits. */
HELPER int4 load_codes(Image image, Format format, Place x, Place y, Place z) {
    int index = texel_index(image, format, x.at, y.at, z.at);
    size_t beyond = ((size_t)x.beyond << format.log2_bytes) + y.beyond * image->row_pitch +
                    z.beyond * image->slice_pitch;
    uint4 words = load(image->data + beyond, format, index, x.inside & y.inside & z.inside);
    int4 is_odd = (format.offset & 32) != 0;
    uint4 word = format.offset < 64 ? (is_odd ? words.yyyy : words.xxxx)
                                    : (is_odd ? words.wwww : words.zzzz);
    int4 at_top = as_int4(word << as_uint4(32 - format.bits - format.offset));
    int4 kept = format.is_signed ? (int4)-1 : as_int4(field_mask(format));
    return at_top >> (32 - format.bits) & kept;
}

HELPER float from_half_code(int code) { return __half_to_float(as_half((short)code)); }

/* Normalized channels are left unscaled: a filter scales its sum once. */
HELPER float4 load_unscaled(Image image, Format format, Place x, Place y, Place z) {
    int4 code = load_codes(image, format, x, y, z);
    switch (format.encoding) {
    case ENCODING_INTEGER: return CONVERT(float4, GREATER(code, -as_int4(highest_code(format))));
    case ENCODING_HALF:
        return (float4)(from_half_code(code.x), from_half_code(code.y), from_half_code(code.z),
                        from_half_code(code.w));
    case ENCODING_SRGB:
        return (float4)(LINEAR_OF_SRGB[code.x], LINEAR_OF_SRGB[code.y], LINEAR_OF_SRGB[code.z],
                        (float)code.w);
    default: return as_float4(code);
    }
}

HELPER float4 finish(Format format, float4 color) {
    if (format.encoding == ENCODING_INTEGER) color *= 1 / CONVERT(float4, highest_code(format));
    if (format.encoding == ENCODING_SRGB) color.w *= 1.0f / 255;
    return format.present ? color : (float4)(0, 0, 0, 1);
}

BUILTIN float4 __image_read_float(Image image, int x, int y, int z, bool inside) {
    Format format = format_of(image);
    Place column = {x, inside}, row = {y, true}, slice = {z, true};
    return finish(format, load_unscaled(image, format, column, row, slice));
}

BUILTIN int4 __image_read_integer(Image image, int x, int y, int z, bool inside) {
    Format format = format_of(image);
    Place column = {x, inside}, row = {y, true}, slice = {z, true};
    return format.present ? load_codes(image, format, column, row, slice) : (int4)(0, 0, 0, 1);
}

#define NO_SPAN ((Span){ORIGIN, ORIGIN, 0})

/* The nearest texel is the first corner of the linear filter, so both filters share its code. */
#define ADD_CORNERS(unrolling)                                                                     \
    _Pragma(unrolling) for (int corner = 0; corner < 1 << dimensions; corner++) {                  \
        float4 texel = load_unscaled(image, format, corner & 1 ? x.second : x.first,               \
                                     corner & 2 ? y.second : y.first,                              \
                                     corner & 4 ? z.second : z.first);                             \
        if (corner == 0 && !linear) {                                                              \
            sum = texel;                                                                           \
            break;                                                                                 \
        }                                                                                          \
        float weight = corner & 1 ? x.share : 1 - x.share;                                         \
        weight *= corner & 2 ? y.share : 1 - y.share;                                              \
        weight *= corner & 4 ? z.share : 1 - z.share;                                              \
        sum = corner == 0 ? texel * weight : multiply_add(texel, (float4)weight, sum);             \
    }

/* Code for any format is long, so there the corners share one copy of it. */
HELPER float4 filter(Image image, bool linear, int dimensions, Span x, Span y, Span z) {
    Format format = format_of(image);
    float4 sum = 0;
    if (__ferrocl_knows_formats()) {
        ADD_CORNERS("unroll")
    } else {
        ADD_CORNERS("nounroll")
    }
    return finish(format, sum);
}

HELPER bool is_finite(Image image) {
    return (image->channel_type != CLK_FLOAT) & (image->channel_type != CLK_HALF_FLOAT);
}

HELPER Span in_layer(int layer) { return (Span){{layer, true}, {layer, true}, 0}; }

BUILTIN float4 __image_sample(Image image, Sampler sampler, float at, int layer) {
    bool linear = is_linear(sampler), finite = is_finite(image);
    Span x = span(sampler, at, image->width, linear, finite);
    return filter(image, linear, 1, x, NO_SPAN, in_layer(layer));
}

BUILTIN float4 __image_sample(Image image, Sampler sampler, float2 at, int layer) {
    bool linear = is_linear(sampler), finite = is_finite(image);
    Span x = span(sampler, at.x, image->width, linear, finite);
    Span y = span(sampler, at.y, image->height, linear, finite);
    return filter(image, linear, 2, x, y, in_layer(layer));
}

BUILTIN float4 __image_sample(Image image, Sampler sampler, float4 at, int layer) {
    bool linear = is_linear(sampler), finite = is_finite(image);
    Span x = span(sampler, at.x, image->width, linear, finite);
    Span y = span(sampler, at.y, image->height, linear, finite);
    Span z = span(sampler, at.z, image->depth, linear, finite);
    return filter(image, linear, 3, x, y, z);
}
