/* The image query functions. */
#include "image.h"

#define QUERY(Result, name, Type, field)                                                           \
    BUILTIN Result get_image_##name(Type image) { return ((Image)image)->field; }

#define LINE(Type)                                                                                 \
    QUERY(int, width, Type, width)                                                                 \
    QUERY(int, channel_order, Type, channel_order)                                                 \
    QUERY(int, channel_data_type, Type, channel_type)

#define PLANE(Type)                                                                                \
    LINE(Type)                                                                                     \
    QUERY(int, height, Type, height)                                                               \
    BUILTIN int2 get_image_dim(Type image) {                                                       \
        return (int2)(get_image_width(image), get_image_height(image));                            \
    }

#define ARRAY(Type) QUERY(size_t, array_size, Type, array_size)

LINE(Image1d)
LINE(Image1dBuffer)
LINE(Image1dArray)
ARRAY(Image1dArray)
PLANE(Image2d)
PLANE(Image2dDepth)
PLANE(Image2dArray)
ARRAY(Image2dArray)
PLANE(Image2dArrayDepth)
ARRAY(Image2dArrayDepth)

LINE(Image3d)
QUERY(int, height, Image3d, height)
QUERY(int, depth, Image3d, depth)

BUILTIN int4 get_image_dim(Image3d image) {
    return (int4)(get_image_width(image), get_image_height(image), get_image_depth(image), 0);
}
