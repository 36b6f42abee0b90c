/* `read_imagef` and its kin, for each type of image. */
#include "addressing.h"

/* Without it a read behaves as with this sampler. */
#define PLAIN ((Sampler)(CLK_ADDRESS_NONE | CLK_FILTER_NEAREST))

Sampler __translate_sampler_initializer(int bits) { return (Sampler)(size_t)(uint)bits; }

#define DESCRIPTOR ((Image)image)
#define X(at) locate(sampler, at, DESCRIPTOR->width)
#define Y(at) locate(sampler, at, DESCRIPTOR->height)
#define Z(at) locate(sampler, at, DESCRIPTOR->depth)
#define LAYER(at) ((Place){layer_of(DESCRIPTOR, at), true})

HELPER float4 floats_at(Image image, Place x, Place y, Place z) {
    return __image_read_float(image, x.at, y.at, z.at, x.inside & y.inside & z.inside);
}

HELPER int4 integers_at(Image image, Place x, Place y, Place z) {
    return __image_read_integer(image, x.at, y.at, z.at, x.inside & y.inside & z.inside);
}

/* Below, `...` is the three places of the texel nearest to `at`. */

#define INTEGER_READS(Type, Coordinates, ...)                                                      \
    BUILTIN int4 read_imagei(Type image, Sampler sampler, Coordinates at) {                        \
        return integers_at(DESCRIPTOR, __VA_ARGS__);                                               \
    }                                                                                              \
    BUILTIN uint4 read_imageui(Type image, Sampler sampler, Coordinates at) {                      \
        return as_uint4(read_imagei(image, sampler, at));                                          \
    }                                                                                              \
    BUILTIN half4 read_imageh(Type image, Sampler sampler, Coordinates at) {                       \
        return convert_half4(read_imagef(image, sampler, at));                                     \
    }

#define WITHOUT_SAMPLER(Result, name, Type, n)                                                     \
    BUILTIN Result name(Type image, int##n at) { return name(image, PLAIN, at); }

/* `n` is the width of the coordinates, of which `filtered` are not a layer. */
#define READS(Type, n, filtered, layer, ...)                                                       \
    BUILTIN float4 read_imagef(Type image, Sampler sampler, float##n at) {                         \
        return __image_sample(DESCRIPTOR, sampler, filtered, layer);                               \
    }                                                                                              \
    BUILTIN float4 read_imagef(Type image, Sampler sampler, int##n at) {                           \
        return floats_at(DESCRIPTOR, __VA_ARGS__);                                                 \
    }                                                                                              \
    INTEGER_READS(Type, float##n, __VA_ARGS__)                                                     \
    INTEGER_READS(Type, int##n, __VA_ARGS__)                                                       \
    WITHOUT_SAMPLER(float4, read_imagef, Type, n)                                                  \
    WITHOUT_SAMPLER(half4, read_imageh, Type, n)                                                   \
    WITHOUT_SAMPLER(int4, read_imagei, Type, n)                                                    \
    WITHOUT_SAMPLER(uint4, read_imageui, Type, n)

READS(Image1d, , at, 0, X(at), ORIGIN, ORIGIN)
READS(Image1dBuffer, , at, 0, X(at), ORIGIN, ORIGIN)
READS(Image1dArray, 2, at.x, layer_of(DESCRIPTOR, at.y), X(at.x), ORIGIN, LAYER(at.y))
READS(Image2d, 2, at, 0, X(at.x), Y(at.y), ORIGIN)
READS(Image2dArray, 4, at.xy, layer_of(DESCRIPTOR, at.z), X(at.x), Y(at.y), LAYER(at.z))
READS(Image3d, 4, at, 0, X(at.x), Y(at.y), Z(at.z))

#define DEPTH_READS(Type, Color, n)                                                                \
    BUILTIN float read_imagef(Type image, Sampler sampler, float##n at) {                          \
        return read_imagef((Color)image, sampler, at).x;                                           \
    }                                                                                              \
    BUILTIN float read_imagef(Type image, Sampler sampler, int##n at) {                            \
        return read_imagef((Color)image, sampler, at).x;                                           \
    }                                                                                              \
    WITHOUT_SAMPLER(float, read_imagef, Type, n)
DEPTH_READS(Image2dDepth, Image2d, 2)
DEPTH_READS(Image2dArrayDepth, Image2dArray, 4)
