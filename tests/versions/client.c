/* A program in the idiom of whichever OpenCL version CL_TARGET_OPENCL_VERSION names. */
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

#define VERSION CL_TARGET_OPENCL_VERSION
enum { SIDE = 8, ITEMS = SIDE * SIDE };

static cl_int status;
static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;

static void check(cl_int result, int line) {
    if (result != CL_SUCCESS) {
        fprintf(stderr, "line %d: error %d\n", line, result);
        exit(1);
    }
}
#define CHECK(call) check(call, __LINE__)
#define CREATE(object, call) (object = call, CHECK(status))

static const char *SOURCE =
    "kernel void scale(read_only image2d_t in, sampler_t sampler, global int *out) {\n"
    "    int x = get_global_id(0), y = get_global_id(1);\n"
    "    out[y * get_global_size(0) + x] += FACTOR * read_imagei(in, sampler, (int2)(x, y)).x;\n"
    "}\n"
    "kernel void total(global int *values) {\n"
    "    for (int i = 1; i < 64; i++) values[0] += values[i];\n"
    "}\n";

static cl_program make_program(void) {
    cl_program program;
    CREATE(program, clCreateProgramWithSource(context, 1, &SOURCE, NULL, &status));
#if VERSION < 120
    CHECK(clBuildProgram(program, 0, NULL, "-DFACTOR=3", NULL, NULL));
    CHECK(clUnloadCompiler());
#else
    const char *options = VERSION == 120   ? "-DFACTOR=3 -cl-std=CL1.2"
                          : VERSION == 200 ? "-DFACTOR=3 -cl-std=CL2.0"
                                           : "-DFACTOR=3 -cl-std=CL3.0";
    cl_program object = program;
    CHECK(clCompileProgram(object, 0, NULL, options, 0, NULL, NULL, NULL, NULL));
    CREATE(program, clLinkProgram(context, 0, NULL, "", 1, &object, NULL, NULL, &status));
    CHECK(clReleaseProgram(object));
    CHECK(clUnloadPlatformCompiler(platform));
#endif
    return program;
}

static cl_mem make_image(cl_int pixels[ITEMS]) {
    cl_image_format format = {CL_R, CL_SIGNED_INT32};
    cl_mem_flags flags = CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR;
#if VERSION < 120
    return clCreateImage2D(context, flags, &format, SIDE, SIDE, 0, pixels, &status);
#else
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, .image_width = SIDE, .image_height = SIDE};
#if VERSION < 300
    return clCreateImage(context, flags, &format, &shape, pixels, &status);
#else
    return clCreateImageWithProperties(context, NULL, flags, &format, &shape, pixels, &status);
#endif
#endif
}

static cl_sampler make_sampler(void) {
#if VERSION < 200
    return clCreateSampler(context, CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, &status);
#else
    cl_sampler_properties list[] = {CL_SAMPLER_NORMALIZED_COORDS, CL_FALSE, 0};
    return clCreateSamplerWithProperties(context, list, &status);
#endif
}

static void make_unordered_queue(void) {
    cl_command_queue_properties unordered = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
#if VERSION == 100
    CREATE(queue, clCreateCommandQueue(context, device, 0, &status));
    CHECK(clSetCommandQueueProperty(queue, unordered, CL_TRUE, NULL));
#elif VERSION < 200
    CREATE(queue, clCreateCommandQueue(context, device, unordered, &status));
#else
    cl_queue_properties list[] = {CL_QUEUE_PROPERTIES, unordered, 0};
    CREATE(queue, clCreateCommandQueueWithProperties(context, device, list, &status));
#endif
}

static void order_commands(void) {
#if VERSION == 100
    CHECK(clEnqueueBarrier(queue));
#elif VERSION == 110
    cl_event marker;
    CHECK(clEnqueueMarker(queue, &marker));
    CHECK(clEnqueueWaitForEvents(queue, 1, &marker));
    CHECK(clReleaseEvent(marker));
#else
    CHECK(clEnqueueBarrierWithWaitList(queue, 0, NULL, NULL));
#endif
}

int main(void) {
    cl_int pixels[ITEMS], ones[ITEMS], sum;
    for (int i = 0; i < ITEMS; i++)
        pixels[i] = i, ones[i] = 1;
    CHECK(clGetPlatformIDs(1, &platform, NULL));
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL));
    CREATE(context, clCreateContext(NULL, 1, &device, NULL, NULL, &status));
    make_unordered_queue();

    cl_program program = make_program();
    cl_kernel scale, total;
    cl_mem image, buffer;
    cl_sampler sampler;
    CREATE(scale, clCreateKernel(program, "scale", &status));
    CREATE(total, clCreateKernel(program, "total", &status));
    CREATE(image, make_image(pixels));
    CREATE(sampler, make_sampler());
    CREATE(buffer, clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof ones, ones, &status));
    CHECK(clSetKernelArg(scale, 0, sizeof image, &image));
    CHECK(clSetKernelArg(scale, 1, sizeof sampler, &sampler));
    CHECK(clSetKernelArg(scale, 2, sizeof buffer, &buffer));
    CHECK(clSetKernelArg(total, 0, sizeof buffer, &buffer));

    size_t range[] = {SIDE, SIDE};
    CHECK(clEnqueueNDRangeKernel(queue, scale, 2, NULL, range, NULL, 0, NULL, NULL));
    order_commands();
#if VERSION < 200
    CHECK(clEnqueueTask(queue, total, 0, NULL, NULL));
#else
    CHECK(clEnqueueNDRangeKernel(queue, total, 1, NULL, (size_t[]){1}, NULL, 0, NULL, NULL));
#endif
    order_commands();
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof sum, &sum, 0, NULL, NULL));
    printf("%d\n", sum);

    CHECK(clReleaseContext(context));
    CHECK(clReleaseCommandQueue(queue));
    CHECK(clReleaseProgram(program));
    CHECK(clReleaseKernel(scale) | clReleaseKernel(total) | clReleaseSampler(sampler));
    CHECK(clReleaseMemObject(image) | clReleaseMemObject(buffer));
    return 0;
}
