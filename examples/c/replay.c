/* Lets heat spread along a rod: a hundred small launches are recorded in a command buffer once, and
 * replayed for each hundred steps. Checks the result against plain C.
 *
 *     cc -O2 replay.c -lOpenCL -lm -o replay && ferrocl run -- ./replay
 */
#define CL_TARGET_OPENCL_VERSION 300
#define CL_ENABLE_BETA_EXTENSIONS
#include <CL/cl_ext.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { CELLS = 512, RECORDED_STEPS = 100, REPLAYS = 50 };

static const char *SOURCE =
    "kernel void spread(global const float *old, global float *new) {\n"
    "    int i = get_global_id(0);\n"
    "    new[i] = old[i] + 0.25f * (old[i - 1] + old[i + 1] - 2 * old[i]);\n"
    "}\n";

static void check(cl_int status, const char *doing)
{
    if (status != CL_SUCCESS) {
        fprintf(stderr, "OpenCL error %d while %s\n", status, doing);
        exit(1);
    }
}

/* The functions of an extension are not in the loader. Each is asked of the platform. */
#define LOOK_UP(name)                                                                      \
    name##_fn name = (name##_fn)clGetExtensionFunctionAddressForPlatform(platform, #name); \
    check(name ? CL_SUCCESS : CL_INVALID_OPERATION, "looking for " #name)

int main(void)
{
    static float rod[2][CELLS] = {{[CELLS / 2] = 1000}}, result[CELLS];
    cl_int status;
    cl_platform_id platform;
    cl_device_id device;
    check(clGetPlatformIDs(1, &platform, NULL), "looking for a platform");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "looking for a device");
    LOOK_UP(clCreateCommandBufferKHR);
    LOOK_UP(clCommandNDRangeKernelKHR);
    LOOK_UP(clFinalizeCommandBufferKHR);
    LOOK_UP(clEnqueueCommandBufferKHR);
    LOOK_UP(clReleaseCommandBufferKHR);

    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "creating a context");
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
    check(status, "creating a queue");
    cl_program program = clCreateProgramWithSource(context, 1, &SOURCE, NULL, &status);
    check(clBuildProgram(program, 1, &device, "", NULL, NULL), "building the program");
    cl_kernel kernel = clCreateKernel(program, "spread", &status);
    check(status, "creating the kernel");
    cl_mem buffers[2];
    for (int i = 0; i < 2; i++) {
        buffers[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof rod[i], rod[i], &status);
        check(status, "creating a buffer");
    }

    /* Each launch keeps the arguments that it was recorded with. The queue is in order, so each
     * follows the one before. */
    cl_command_buffer_khr steps = clCreateCommandBufferKHR(1, &queue, NULL, &status);
    check(status, "creating the command buffer");
    for (int step = 0; step < RECORDED_STEPS; step++) {
        size_t offset = 1, inner = CELLS - 2;
        check(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffers[step % 2]), "setting `old`");
        check(clSetKernelArg(kernel, 1, sizeof(cl_mem), &buffers[1 - step % 2]), "setting `new`");
        check(clCommandNDRangeKernelKHR(steps, NULL, NULL, kernel, 1, &offset, &inner, NULL, 0,
                                        NULL, NULL, NULL),
              "recording a launch");
    }
    check(clFinalizeCommandBufferKHR(steps), "finalizing");
    for (int replay = 0; replay < REPLAYS; replay++)
        check(clEnqueueCommandBufferKHR(0, NULL, steps, 0, NULL, NULL), "replaying");
    check(clEnqueueReadBuffer(queue, buffers[0], CL_TRUE, 0, sizeof result, result, 0, NULL, NULL),
          "reading the result");
    clReleaseCommandBufferKHR(steps);

    for (int step = 0; step < RECORDED_STEPS * REPLAYS; step++) {
        float *old = rod[step % 2], *new = rod[1 - step % 2];
        for (int i = 1; i < CELLS - 1; i++)
            new[i] = old[i] + 0.25f * (old[i - 1] + old[i + 1] - 2 * old[i]);
    }
    int agreeing = 0;
    for (int i = 0; i < CELLS; i++)
        agreeing += fabsf(result[i] - rod[0][i]) < 1e-3f;
    printf("After %d steps the middle is at %.2f, and %d of %d cells agree with plain C.\n",
           RECORDED_STEPS * REPLAYS, result[CELLS / 2], agreeing, CELLS);
    return agreeing != CELLS;
}
