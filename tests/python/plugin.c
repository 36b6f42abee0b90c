// A plugin that runs kernels while the loader holds its lock: in its constructor, on a thread that
// the constructor waits for, or in its destructor. PLUGIN_RUNS says which.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The table of addresses needs relocations, and the copy of a large struct an import.
static const char *source =
    "constant float one = 1, two = 2;\n"
    "constant float *constant table[] = {&one, &two};\n"
    "typedef struct { float values[2048]; } Block;\n"
    "kernel void k(global Block *blocks, int steps) {\n"
    "    float x = get_global_id(0), step = *table[steps % 2];\n"
    "    for (int i = 0; i < steps; i++) x = x * 0.5f + step;\n"
    "    blocks[0].values[get_global_id(0)] = x;\n"
    "}\n"
    "kernel void copy(global Block *blocks, int steps) { blocks[1] = blocks[0]; }\n";

static void *run(void *unused) {
    cl_platform_id platform;
    cl_device_id device;
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 0, NULL, "", NULL, NULL);
    size_t items = 2048, one = 1;
    cl_mem buffer = clCreateBuffer(context, 0, 2 * items * sizeof(float), NULL, NULL);
    cl_kernel kernels[] = {clCreateKernel(program, "k", NULL), clCreateKernel(program, "copy", NULL)};
    // Enough to be optimized in the background.
    int steps = 10001;
    for (int i = 0; i < 2; i++) {
        clSetKernelArg(kernels[i], 0, sizeof buffer, &buffer);
        clSetKernelArg(kernels[i], 1, sizeof steps, &steps);
    }
    for (int i = 0; i < 6; i++)
        clEnqueueNDRangeKernel(queue, kernels[0], 1, NULL, &items, NULL, 0, NULL, NULL);
    clEnqueueNDRangeKernel(queue, kernels[1], 1, NULL, &one, NULL, 0, NULL, NULL);
    // The launches hold the last references to the code, so it is unloaded where they end.
    clReleaseKernel(kernels[0]);
    clReleaseKernel(kernels[1]);
    clReleaseProgram(program);
    float x = 0;
    clEnqueueReadBuffer(queue, buffer, CL_TRUE, items * sizeof x, sizeof x, &x, 0, NULL, NULL);
    printf("%g\n", x);
    return unused;
}

static int runs_in(const char *place) { return strcmp(getenv("PLUGIN_RUNS"), place) == 0; }

__attribute__((constructor)) static void on_load(void) {
    if (runs_in("constructor"))
        run(NULL);
    pthread_t thread;
    if (runs_in("thread") && pthread_create(&thread, NULL, run, NULL) == 0)
        pthread_join(thread, NULL);
}

__attribute__((destructor)) static void on_unload(void) {
    if (runs_in("destructor"))
        run(NULL);
}
