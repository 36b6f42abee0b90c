// Images and samplers, as the host sees them.
#include "scenario.h"

static const cl_image_format RGBA8 = {CL_RGBA, CL_UNSIGNED_INT8};
#define DESCRIBE(type, ...) (&(cl_image_desc){.image_type = CL_MEM_OBJECT_##type, __VA_ARGS__})

// Fills a corner of an image that lies in host memory with padded rows and slices.
static void fill_corner(cl_mem_object_type type, const size_t extent[3], size_t y_stride) {
    enum { ROW = 8, SLICE = 40 };
    Cl cl = shared_cl();
    cl_uint host[SLICE * 4] = {0}, model[SLICE * 4] = {0}, packed[5 * 4 * 3];
    bool has_slices = type != CL_MEM_OBJECT_IMAGE1D && type != CL_MEM_OBJECT_IMAGE2D;
    cl_image_desc description = {type, 5, 4, 3, type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? 4 : 3,
                                 .image_row_pitch = ROW * 4,
                                 .image_slice_pitch = has_slices ? SLICE * 4 : 0};
    cl_mem image =
        CREATE(clCreateImage, cl.context, CL_MEM_USE_HOST_PTR, &RGBA8, &description, host);
    const size_t *last = SIZES(3, extent[1] - 1, extent[2] - 1), *zero = SIZES(0, 0, 0);
    CHECK(clEnqueueFillImage(cl.queue, image, (cl_uint[]){1, 2, 300, 4}, last, SIZES(2, 1, 1),
                             NO_EVENTS));
    CHECK(clEnqueueCopyImage(cl.queue, image, image, last, zero, SIZES(1, 1, 1), NO_EVENTS));
    size_t row, slice, at = 3 + last[1] * y_stride + last[2] * SLICE;
    cl_uint *mapped = CREATE(clEnqueueMapImage, cl.queue, image, CL_TRUE, CL_MAP_READ, last,
                             SIZES(1, 1, 1), &row, &slice, NO_EVENTS);
    model[0] = model[at] = model[at + 1] = 0x04ff0201;
    EXPECT(mapped == host + at && memcmp(host, model, sizeof host) == 0);
    EXPECT(row == ROW * 4 && slice == description.image_slice_pitch);

    size_t pixels = extent[0] * extent[1] * extent[2];
    cl_mem copy =
        CREATE(clCreateImage, cl.context, CL_MEM_COPY_HOST_PTR, &RGBA8, &description, host);
    CHECK(clEnqueueReadImage(cl.queue, copy, CL_TRUE, zero, extent, 0, 0, packed, NO_EVENTS));
    for (size_t i = 0; i < pixels; i++)
        EXPECT(packed[i] == (i == 0 || i >= pixels - 2 ? 0x04ff0201 : 0));
    REFUSE(CL_INVALID_VALUE, clEnqueueReadImage(cl.queue, copy, CL_TRUE, last, SIZES(1, 2, 1), 0, 0,
                                                host, NO_EVENTS));
    REFUSE(CL_INVALID_VALUE, clEnqueueReadImage(cl.queue, copy, CL_TRUE, SIZES(-1, 0, 0),
                                                SIZES(2, 1, 1), 0, 0, host, NO_EVENTS));
    CHECK(clReleaseMemObject(image) | clReleaseMemObject(copy));
}

SCENARIO(api_images_of_every_type) {
    fill_corner(CL_MEM_OBJECT_IMAGE1D, SIZES(5, 1, 1), 0);
    fill_corner(CL_MEM_OBJECT_IMAGE1D_ARRAY, SIZES(5, 4, 1), 40);
    fill_corner(CL_MEM_OBJECT_IMAGE2D, SIZES(5, 4, 1), 8);
    fill_corner(CL_MEM_OBJECT_IMAGE2D_ARRAY, SIZES(5, 4, 3), 8);
    fill_corner(CL_MEM_OBJECT_IMAGE3D, SIZES(5, 4, 3), 8);
}

SCENARIO(api_images_share_memory_with_their_parent) {
    Cl cl = shared_cl();
    cl_mem buffer = zeroed_buffer(cl, 48);
    cl_image_format linear = {CL_RGBA, CL_UNORM_INT8}, srgb = {CL_sRGBA, CL_UNORM_INT8};
    cl_image_desc *shape = DESCRIBE(IMAGE2D, 3, 3, .image_row_pitch = 16, .buffer = buffer);
    cl_mem image = CREATE(clCreateImage, cl.context, 0, &linear, shape, NULL);
    shape->buffer = image;
    cl_mem view = CREATE(clCreateImage, cl.context, CL_MEM_READ_ONLY, &srgb, shape, NULL);
    REFUSE_CREATE(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, clCreateImage, cl.context, 0, &RGBA8, shape,
                  NULL);
    CHECK(clEnqueueFillImage(cl.queue, view, (float[]){0.5, 0, 1, 0.5}, SIZES(1, 2, 0),
                             SIZES(1, 1, 1), NO_EVENTS));
    cl_uint pixels[12];
    read_buffer(cl, buffer, sizeof pixels, pixels);
    EXPECT(pixels[9] == 0x80ff00bc && pixels[8] == 0);
    EXPECT(INFO(clGetImageInfo, image, cl_mem, CL_IMAGE_BUFFER) == buffer);
    REFUSE_CREATE(CL_INVALID_IMAGE_DESCRIPTOR, clCreateImage, cl.context, 0, &linear,
                  DESCRIBE(IMAGE1D_BUFFER, 13, .buffer = buffer), NULL);
    REFUSE(CL_INVALID_MEM_OBJECT,
           clEnqueueReadBuffer(cl.queue, image, CL_TRUE, 0, 4, pixels, NO_EVENTS));
    CHECK(clReleaseMemObject(buffer) | clReleaseMemObject(image) | clReleaseMemObject(view));
}

SCENARIO(api_bad_images_and_samplers) {
    Cl cl = shared_cl();
    char host[64] = {0};
#define REFUSE_IMAGE(code, flags, format, description, host)                                       \
    REFUSE_CREATE(code, clCreateImage, cl.context, flags, format, description, host)
    REFUSE_IMAGE(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, 0, NULL, DESCRIBE(IMAGE2D, 2, 2), NULL);
    REFUSE_IMAGE(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, 0,
                 (&(cl_image_format){CL_R, CL_UNORM_SHORT_565}), DESCRIBE(IMAGE2D, 2, 2), NULL);
    REFUSE_IMAGE(CL_IMAGE_FORMAT_NOT_SUPPORTED, 0, (&(cl_image_format){CL_DEPTH, CL_FLOAT}),
                 DESCRIBE(IMAGE3D, 2, 2, 2), NULL);
    REFUSE_IMAGE(CL_INVALID_IMAGE_DESCRIPTOR, 0, &RGBA8, NULL, NULL);
    REFUSE_IMAGE(CL_INVALID_IMAGE_DESCRIPTOR, 0, &RGBA8, DESCRIBE(BUFFER, 2, 2), NULL);
    REFUSE_IMAGE(CL_INVALID_IMAGE_SIZE, 0, &RGBA8, DESCRIBE(IMAGE2D, 1ul << 32, 1ul << 32), NULL);
    REFUSE_IMAGE(CL_INVALID_IMAGE_DESCRIPTOR, CL_MEM_USE_HOST_PTR, &RGBA8,
                 DESCRIBE(IMAGE2D, 2, 2, .image_row_pitch = 9), host);
    REFUSE_IMAGE(CL_INVALID_IMAGE_DESCRIPTOR, CL_MEM_USE_HOST_PTR, &RGBA8,
                 DESCRIBE(IMAGE2D, 2, 2, .image_row_pitch = 1ul << 63), host);
    REFUSE_IMAGE(CL_INVALID_IMAGE_SIZE, CL_MEM_USE_HOST_PTR, &RGBA8,
                 DESCRIBE(IMAGE2D, 2, 2, .image_row_pitch = 1ul << 32), host);
    REFUSE_CREATE(CL_INVALID_IMAGE_SIZE, clCreateImage2D, cl.context, 0, &RGBA8, 0, 2, 0, NULL);

    REFUSE_CREATE(CL_INVALID_VALUE, clCreateSampler, cl.context, CL_TRUE, 0, CL_FILTER_LINEAR);
    cl_sampler_properties list[] = {CL_SAMPLER_FILTER_MODE, CL_FILTER_LINEAR, 0};
    cl_sampler sampler = CREATE(clCreateSamplerWithProperties, cl.context, list);
    EXPECT(INFO(clGetSamplerInfo, sampler, cl_uint, CL_SAMPLER_FILTER_MODE) == CL_FILTER_LINEAR);
    EXPECT(INFO(clGetSamplerInfo, sampler, cl_uint, CL_SAMPLER_ADDRESSING_MODE) ==
           CL_ADDRESS_CLAMP);
    CHECK(clReleaseSampler(sampler));
}
