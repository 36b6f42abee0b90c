/* What the image builtins share. A texel's place is (x, y, z), where z is a slice or a layer. */
#pragma once
#include "opaque.h"
#include "overloads.h"

/* `ferrocl_abi::frame::ImageDescriptor` */
typedef struct {
    global uchar *data;
    ulong row_pitch;
    ulong slice_pitch;
    int width;
    int height;
    int depth;
    int array_size;
    uint channel_order;
    uint channel_type;
    int levels;
    int reserved;
} Descriptor;

typedef const global Descriptor *Image;

/* The border colour unless `inside`. */
BUILTIN float4 __image_read_float(Image image, int x, int y, int z, bool inside);
BUILTIN int4 __image_read_integer(Image image, int x, int y, int z, bool inside);

BUILTIN float4 __image_sample(Image image, Sampler sampler, float at, int layer);
BUILTIN float4 __image_sample(Image image, Sampler sampler, float2 at, int layer);
BUILTIN float4 __image_sample(Image image, Sampler sampler, float4 at, int layer);

/* A write outside the image does nothing. */
BUILTIN void __image_write(Image image, int x, int y, int z, float4 color);
BUILTIN void __image_write(Image image, int x, int y, int z, int4 color);
BUILTIN void __image_write(Image image, int x, int y, int z, uint4 color);
