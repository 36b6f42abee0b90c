/* The functions of `cl_khr_mipmap_image` and its writes. Each makes a descriptor for one level,
   and calls its plain twin on that. */
#include "format.h"

/* `Sampler::bits` in the driver has these beside the `CLK_` bits. */
#define BLENDS_LEVELS 0x40
#define LOD_STEP (1.0f / 2048)
#define LEAST_LOD(sampler) ((ushort)((size_t)sampler >> 32) * LOD_STEP)
#define GREATEST_LOD(sampler) ((ushort)(~(size_t)sampler >> 48) * LOD_STEP)

/* Fills in `room`, and gives it as an image. A level that the image lacks has no texels, so a write
   to it does nothing. */
Image __ferrocl_image_level(Image image, int level, private Descriptor *room) {
    bool exists = (uint)level < (uint)image->levels;
    level = exists ? level : 0;
    /* `ferrocl_abi::frame::mip_column` */
    size_t column = 2 * image->width - (2 * image->width >> level) + level;
    *room = (Descriptor){
        image->data + (column << format_of(image).log2_bytes),
        image->row_pitch,
        image->slice_pitch,
        exists ? GREATER(image->width >> level, 1) : 0,
        GREATER(image->height >> level, 1),
        GREATER(image->depth >> level, 1),
        image->array_size,
        image->channel_order,
        image->channel_type,
        1,
    };
    return (Image)(Descriptor *)room;
}

#define LEVEL(Type, level) ((Type)__ferrocl_image_level((Image)image, level, &room))

/* The result is a level that the image has, even for a NaN. */
HELPER float clamp_lod(Image image, Sampler sampler, float lod) {
    lod = GREATER(lod, LEAST_LOD(sampler));
    lod = LESSER(lod, GREATEST_LOD(sampler));
    return LESSER(lod, (float)(image->levels - 1));
}

/* Half way between two levels, the larger one is the nearest. */
HELPER int nearest_level(float lod) { return ceil(lod - 0.5f); }

HELPER float squared_step(Image image, float4 gradient) {
    float4 texels = gradient * (float4)(image->width, image->height, image->depth, 0);
    return texels.x * texels.x + texels.y * texels.y + texels.z * texels.z;
}

/* At this level, the longer of the two gradients spans one texel. */
HELPER float lod_of(Image image, float4 along_x, float4 along_y) {
    float x = squared_step(image, along_x), y = squared_step(image, along_y);
    return 0.5f * log2(GREATER(x, y));
}

HELPER float4 widened(float gradient) { return (float4)(gradient, 0, 0, 0); }
HELPER float4 widened(float2 gradient) { return (float4)(gradient, 0, 0); }
HELPER float4 widened(float4 gradient) { return gradient; }

/* `n` is the width of the coordinates, and `m` that of the gradients. */
#define BY_GRADIENTS(Result, name, Type, n, m)                                                     \
    BUILTIN Result name(Type image, Sampler sampler, float##n at, float##m x, float##m y) {        \
        return name(image, sampler, at, lod_of((Image)image, widened(x), widened(y)));             \
    }

#define FLOAT_READS(Result, Type, n, m)                                                            \
    BUILTIN Result read_imagef(Type image, Sampler sampler, float##n at);                          \
    BUILTIN Result read_imagef(Type image, Sampler sampler, float##n at, float lod) {              \
        lod = clamp_lod((Image)image, sampler, lod);                                               \
        bool blends = (size_t)sampler & BLENDS_LEVELS;                                             \
        int level = blends ? (int)lod : nearest_level(lod);                                        \
        Descriptor room;                                                                           \
        Result color = read_imagef(LEVEL(Type, level), sampler, at);                               \
        float share = lod - level;                                                                 \
        if (!blends || share == 0) return color;                                                   \
        return (1 - share) * color + share * read_imagef(LEVEL(Type, level + 1), sampler, at);     \
    }                                                                                              \
    BY_GRADIENTS(Result, read_imagef, Type, n, m)

#define INTEGER_READS(Result, name, Type, n, m)                                                    \
    BUILTIN Result name(Type image, Sampler sampler, float##n at);                                 \
    BUILTIN Result name(Type image, Sampler sampler, float##n at, float lod) {                     \
        Descriptor room;                                                                           \
        return name(LEVEL(Type, nearest_level(clamp_lod((Image)image, sampler, lod))), sampler,    \
                    at);                                                                           \
    }                                                                                              \
    BY_GRADIENTS(Result, name, Type, n, m)

#define WRITE(Color, name, Type, n)                                                                \
    BUILTIN void name(Type image, int##n at, Color color);                                         \
    BUILTIN void name(Type image, int##n at, int level, Color color) {                             \
        Descriptor room;                                                                           \
        name(LEVEL(Type, level), at, color);                                                       \
    }

#define FLOAT_FUNCTIONS(Color, Type, n, m)                                                         \
    BUILTIN int get_image_num_mip_levels(Type image) { return ((Image)image)->levels; }            \
    FLOAT_READS(Color, Type, n, m)                                                                 \
    WRITE(Color, write_imagef, Type, n)

#define FUNCTIONS(Type, n, m)                                                                      \
    FLOAT_FUNCTIONS(float4, Type, n, m)                                                            \
    INTEGER_READS(int4, read_imagei, Type, n, m)                                                   \
    INTEGER_READS(uint4, read_imageui, Type, n, m)                                                 \
    WRITE(int4, write_imagei, Type, n)                                                             \
    WRITE(uint4, write_imageui, Type, n)

FUNCTIONS(Image1d, , )
FUNCTIONS(Image1dArray, 2, )
FUNCTIONS(Image2d, 2, 2)
FUNCTIONS(Image2dArray, 4, 2)
FUNCTIONS(Image3d, 4, 4)
FLOAT_FUNCTIONS(float, Image2dDepth, 2, 2)
FLOAT_FUNCTIONS(float, Image2dArrayDepth, 4, 2)
