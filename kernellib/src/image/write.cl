/* `write_imagef` and its kin, for each type of image. */
#include "image.h"

/* `...` is the texel's x, y and z. */
#define WRITE(name, Color, Type, Coordinates, ...)                                                 \
    BUILTIN void name(Type image, Coordinates at, Color color) {                                   \
        __image_write((Image)image, __VA_ARGS__, color);                                           \
    }

#define WRITES(Type, Coordinates, ...)                                                             \
    WRITE(write_imagef, float4, Type, Coordinates, __VA_ARGS__)                                    \
    WRITE(write_imagei, int4, Type, Coordinates, __VA_ARGS__)                                      \
    WRITE(write_imageui, uint4, Type, Coordinates, __VA_ARGS__)                                    \
    BUILTIN void write_imageh(Type image, Coordinates at, half4 color) {                           \
        write_imagef(image, at, convert_float4(color));                                            \
    }

WRITES(Image1d, int, at, 0, 0)
WRITES(Image1dBuffer, int, at, 0, 0)
WRITES(Image1dArray, int2, at.x, 0, at.y)
WRITES(Image2d, int2, at.x, at.y, 0)
WRITES(Image2dArray, int4, at.x, at.y, at.z)
WRITES(Image3d, int4, at.x, at.y, at.z)

BUILTIN void write_imagef(Image2dDepth image, int2 at, float depth) {
    write_imagef((Image2d)image, at, (float4)depth);
}

BUILTIN void write_imagef(Image2dArrayDepth image, int4 at, float depth) {
    write_imagef((Image2dArray)image, at, (float4)depth);
}
