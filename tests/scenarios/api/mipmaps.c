// Images with mip levels. tests/python/device_side has what kernels do with them.
#include "scenario.h"

static const cl_image_format WORDS = {CL_R, CL_UNSIGNED_INT32};

SCENARIO(api_mip_levels_are_apart) {
    Cl cl = shared_cl();
    cl_image_desc volume = {CL_MEM_OBJECT_IMAGE3D, 7, 4, 5, .num_mip_levels = 4};
    cl_mem image = CREATE(clCreateImage, cl.context, 0, &WORDS, &volume, NULL);
    EXPECT(INFO(clGetImageInfo, image, cl_uint, CL_IMAGE_NUM_MIP_LEVELS) == 4);
    const size_t sizes[4][3] = {{7, 4, 5}, {3, 2, 2}, {1, 1, 1}, {1, 1, 1}};
    for (int level = 0; level < 4; level++)
        CHECK(clEnqueueFillImage(cl.queue, image, (cl_uint[4]){level + 1}, SIZES(0, 0, 0, level),
                                 sizes[level], NO_EVENTS));
    CHECK(clEnqueueCopyImage(cl.queue, image, image, SIZES(0, 0, 0, 3), SIZES(0, 0, 0, 2), sizes[3],
                             NO_EVENTS));
    for (int level = 0; level < 4; level++) {
        cl_uint texels[7 * 4 * 5];
        const size_t *size = sizes[level];
        CHECK(clEnqueueReadImage(cl.queue, image, CL_TRUE, SIZES(0, 0, 0, level), size, 0, 0, texels,
                                 NO_EVENTS));
        for (size_t i = 0; i < size[0] * size[1] * size[2]; i++)
            EXPECT(texels[i] == (cl_uint)(level == 2 ? 4 : level + 1));
    }
    CHECK(clReleaseMemObject(image));
}

SCENARIO(api_mip_levels_refuse_misuse) {
    Cl cl = shared_cl();
    cl_uint texels[8];
    cl_image_desc line = {CL_MEM_OBJECT_IMAGE1D, 8, .num_mip_levels = 2};
    REFUSE_CREATE(CL_INVALID_HOST_PTR, clCreateImage, cl.context, CL_MEM_COPY_HOST_PTR, &WORDS, &line,
                  texels);
    cl_mem image = CREATE(clCreateImage, cl.context, 0, &WORDS, &line, NULL);
    REFUSE(CL_INVALID_MIP_LEVEL, clEnqueueReadImage(cl.queue, image, CL_TRUE, SIZES(0, 2, 0),
                                                    SIZES(1, 1, 1), 0, 0, texels, NO_EVENTS));
    REFUSE(CL_INVALID_VALUE, clEnqueueReadImage(cl.queue, image, CL_TRUE, SIZES(0, 1, 0),
                                                SIZES(5, 1, 1), 0, 0, texels, NO_EVENTS));
    line.num_mip_levels = 17;
    REFUSE_CREATE(CL_INVALID_IMAGE_DESCRIPTOR, clCreateImage, cl.context, 0, &WORDS, &line, NULL);
    REFUSE_CREATE(CL_INVALID_VALUE, clCreateSamplerWithProperties, cl.context,
                  ((cl_sampler_properties[]){CL_SAMPLER_MIP_FILTER_MODE, 1, 0}));
    CHECK(clReleaseMemObject(image));
}
