/* Draws the Mandelbrot set with OpenCL, checks it against plain C, and compares their speed.
 *
 *     cc -O2 mandelbrot.c -lOpenCL -o mandelbrot && ferrocl run -- ./mandelbrot
 */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { SIDE = 1024, LIMIT = 256, RUNS = 5 };
static const float STEP = 2.5f / SIDE;

/* Contraction is off on both sides, so that every pixel is the same. */
static const char *SOURCE =
    "#pragma OPENCL FP_CONTRACT OFF\n"
    "kernel void mandelbrot(global int *out, float step, int limit) {\n"
    "    int column = get_global_id(0), row = get_global_id(1), n = 0;\n"
    "    float cx = column * step - 2.0f, cy = row * step - 1.25f, x = 0, y = 0;\n"
    "    for (; n < limit && x * x + y * y <= 4.0f; n++) {\n"
    "        float next = x * x - y * y + cx;\n"
    "        y = 2 * x * y + cy;\n"
    "        x = next;\n"
    "    }\n"
    "    out[row * get_global_size(0) + column] = n;\n"
    "}\n";

__attribute__((optimize("fp-contract=off"))) static int pixel(int column, int row)
{
    float cx = column * STEP - 2.0f, cy = row * STEP - 1.25f, x = 0, y = 0;
    int n = 0;
    for (; n < LIMIT && x * x + y * y <= 4.0f; n++) {
        float next = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next;
    }
    return n;
}

static void check(cl_int status, const char *doing)
{
    if (status != CL_SUCCESS) {
        fprintf(stderr, "OpenCL error %d while %s\n", status, doing);
        exit(1);
    }
}

static double milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

int main(void)
{
    static cl_int image[SIDE][SIDE];
    cl_int status, limit = LIMIT;
    cl_platform_id platform;
    cl_device_id device;
    char name[256];

    check(clGetPlatformIDs(1, &platform, NULL), "looking for a platform");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "looking for a device");
    check(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL), "naming the device");
    printf("device: %s\n", name);

    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "creating a context");
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
    check(status, "creating a queue");
    cl_mem out = clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof image, NULL, &status);
    check(status, "creating a buffer");
    cl_program program = clCreateProgramWithSource(context, 1, &SOURCE, NULL, &status);
    check(status, "creating the program");
    check(clBuildProgram(program, 0, NULL, "", NULL, NULL), "building the program");
    cl_kernel kernel = clCreateKernel(program, "mandelbrot", &status);
    check(status, "creating the kernel");
    check(clSetKernelArg(kernel, 0, sizeof out, &out), "passing the buffer");
    check(clSetKernelArg(kernel, 1, sizeof STEP, &STEP), "passing the step");
    check(clSetKernelArg(kernel, 2, sizeof limit, &limit), "passing the limit");

    const size_t range[2] = {SIDE, SIDE};
    double best = 0;
    for (int run = 0; run < RUNS; run++) {
        double start = milliseconds();
        check(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, range, NULL, 0, NULL, NULL),
              "launching the kernel");
        check(clFinish(queue), "waiting for the kernel");
        double took = milliseconds() - start;
        if (run == 0 || took < best)
            best = took;
    }
    check(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof image, image, 0, NULL, NULL),
          "reading the image");

    int right = 0;
    double start = milliseconds();
    for (int row = 0; row < SIDE; row++)
        for (int column = 0; column < SIDE; column++)
            right += image[row][column] == pixel(column, row);
    double plain = milliseconds() - start;

    for (int row = SIDE / 48; row < SIDE; row += SIDE / 24) {
        for (int column = 0; column < SIDE; column += SIDE / 64)
            putchar(image[row][column] == LIMIT ? '#' : image[row][column] > 8 ? '.' : ' ');
        putchar('\n');
    }
    printf("result: %d of %d pixels equal those of plain C\n", right, SIDE * SIDE);
    printf("speed:  %.1f ms (best of %d), against %.1f ms for plain C on one thread\n", best, RUNS,
           plain);

    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseMemObject(out);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return right == SIDE * SIDE ? 0 : 1;
}
