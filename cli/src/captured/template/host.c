#define _GNU_SOURCE
#include "host.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NO_EVENTS 0, NULL, NULL

static const size_t ORIGIN[3];
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static bool differs;

static void fail(const char *action, const char *subject) {
    fprintf(stderr, "cannot %s %s\n", action, subject);
    exit(2);
}

static void check(cl_int status, const char *action, const char *subject) {
    if (status == CL_SUCCESS) return;
    fprintf(stderr, "OpenCL error %d: ", status);
    fail(action, subject);
}

/* A NUL follows the bytes. */
static unsigned char *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    long length = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    unsigned char *bytes = length < 0 ? NULL : calloc(length + 1, 1);
    if (!bytes) fail("read", path);
    rewind(file);
    *size = length;
    if (fread(bytes, 1, *size, file) != *size) fail("read", path);
    fclose(file);
    return bytes;
}

void open_device(void) {
    enum { MOST = 32 };
    const char *wanted = getenv("PLATFORM") ? getenv("PLATFORM") : "";
    cl_platform_id platforms[MOST];
    cl_uint count;
    check(clGetPlatformIDs(MOST, platforms, &count), "find", "an OpenCL platform");
    for (cl_uint i = 0; i < count && i < MOST; i++) {
        char name[256] = "";
        clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name - 1, name, NULL);
        if (!strcasestr(name, wanted)) continue;
        if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL)) continue;
        printf("platform: %s\n", name);
        cl_int status;
        context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
        check(status, "make", "a context");
        queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, &status);
        check(status, "make", "a queue");
        return;
    }
    fail("find a device on a platform whose name contains", wanted);
}

cl_program load_source(const char *path) {
    size_t size;
    cl_int status;
    const char *text = (const char *)read_file(path, &size);
    cl_program program = clCreateProgramWithSource(context, 1, &text, &size, &status);
    check(status, "load", path);
    return program;
}

cl_program load_spirv(const char *path) {
    size_t size;
    cl_int status;
    const unsigned char *bytes = read_file(path, &size);
    cl_program program = clCreateProgramWithIL(context, bytes, size, &status);
    check(status, "load", path);
    return program;
}

cl_program load_binary(const char *path) {
    size_t size;
    cl_int status;
    const unsigned char *bytes = read_file(path, &size);
    cl_program made = clCreateProgramWithBinary(context, 1, &device, &size, &bytes, NULL, &status);
    check(status, "load this binary for ferrocl:", path);
    return made;
}

void specialize(cl_program program, cl_uint id, const void *value, size_t size) {
    check(clSetProgramSpecializationConstant(program, id, size, value), "set", "a constant");
}

static void check_build(cl_int status, cl_program program, const char *action) {
    size_t size = 0;
    if (status != CL_SUCCESS && program) {
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
        char *log = calloc(size + 1, 1);
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
        fprintf(stderr, "%s\n", log ? log : "");
    }
    check(status, action, "the program");
}

void build(cl_program program, const char *options) {
    check_build(clBuildProgram(program, 1, &device, options, NULL, NULL), program, "build");
}

void compile(cl_program unit, const char *options) {
    cl_int status = clCompileProgram(unit, 1, &device, options, 0, NULL, NULL, NULL, NULL);
    check_build(status, unit, "compile");
}

cl_program link_units(const cl_program *units, cl_uint count, const char *options) {
    cl_int status;
    cl_program made = clLinkProgram(context, 1, &device, options, count, units, NULL, NULL, &status);
    check_build(status, made, "link");
    return made;
}

cl_kernel find_kernel(cl_program program, const char *name) {
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, name, &status);
    check(status, "find the kernel", name);
    return kernel;
}

struct memory load_buffer(const char *path) {
    struct memory it = {0};
    cl_int status;
    it.bytes = read_file(path, &it.size);
    it.object = clCreateBuffer(context, CL_MEM_READ_WRITE, it.size, NULL, &status);
    check(status, "make a buffer for", path);
    status = clEnqueueWriteBuffer(queue, it.object, CL_TRUE, 0, it.size, it.bytes, NO_EVENTS);
    check(status, "fill a buffer from", path);
    return it;
}

struct memory load_image(const char *path, struct image image) {
    struct memory it = {.object = image_view(NULL, image), .image = image};
    it.bytes = read_file(path, &it.size);
    size_t slices = image.extent[image.type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? 1 : 2];
    size_t slice = image.slice_pitch ? image.slice_pitch : image.row_pitch * image.extent[1];
    if (it.size < slice * slices) fail("find a whole image in", path);
    cl_int status = clEnqueueWriteImage(queue, it.object, CL_TRUE, ORIGIN, image.extent,
                                        image.row_pitch, image.slice_pitch, it.bytes, NO_EVENTS);
    check(status, "fill an image from", path);
    return it;
}

struct memory load_shared(const char *path) {
    struct memory it = {0};
    it.bytes = read_file(path, &it.size);
    it.shared = clSVMAlloc(context, CL_MEM_READ_WRITE, it.size, 0);
    if (!it.shared) fail("allocate shared virtual memory for", path);
    cl_int status = clEnqueueSVMMemcpy(queue, CL_TRUE, it.shared, it.bytes, it.size, NO_EVENTS);
    check(status, "fill shared virtual memory from", path);
    return it;
}

cl_mem sub_buffer(cl_mem parent, size_t offset, size_t size) {
    cl_int status;
    const size_t region[] = {offset, size};
    cl_mem buffer = clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, region, &status);
    check(status, "make", "a sub-buffer");
    return buffer;
}

cl_mem image_view(cl_mem parent, struct image image) {
    cl_image_desc shape = {.type = image.type, .width = image.extent[0], .parent = parent};
    if (image.type == CL_MEM_OBJECT_IMAGE1D_ARRAY) {
        shape.array_size = image.extent[1];
    } else {
        shape.height = image.extent[1];
        shape.depth = image.type == CL_MEM_OBJECT_IMAGE3D ? image.extent[2] : 0;
        shape.array_size = image.type == CL_MEM_OBJECT_IMAGE2D_ARRAY ? image.extent[2] : 0;
    }
    if (parent && image.type == CL_MEM_OBJECT_IMAGE2D) shape.row_pitch = image.row_pitch;
    cl_int status;
    cl_mem made = clCreateImage(context, CL_MEM_READ_WRITE, &image.format, &shape, NULL, &status);
    check(status, "make", "an image");
    return made;
}

void set_value(cl_kernel kernel, cl_uint index, const char *name, const void *value, size_t size) {
    check(clSetKernelArg(kernel, index, size, value), "set the argument", name);
}

void set_memory(cl_kernel kernel, cl_uint index, const char *name, cl_mem object) {
    set_value(kernel, index, name, &object, sizeof object);
}

void set_shared(cl_kernel kernel, cl_uint index, const char *name, const void *pointer) {
    check(clSetKernelArgSVMPointer(kernel, index, pointer), "set the argument", name);
}

void set_local(cl_kernel kernel, cl_uint index, const char *name, size_t size) {
    set_value(kernel, index, name, NULL, size);
}

void set_sampler(cl_kernel kernel, cl_uint index, const char *name, bool normalized,
                 cl_uint addressing, cl_uint filter) {
    cl_int status;
    cl_sampler sampler = clCreateSampler(context, normalized, addressing, filter, &status);
    check(status, "make the sampler", name);
    set_value(kernel, index, name, &sampler, sizeof sampler);
}

void launch(cl_kernel kernel, cl_uint dimensions, const size_t *offset, const size_t *global,
            const size_t *local) {
    cl_event event;
    cl_ulong start = 0, end = 0;
    check(clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, 0, NULL, &event),
          "launch", "the kernel");
    check(clWaitForEvents(1, &event), "run", "the kernel");
    clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
    clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
    printf("kernel time: %.3f ms\n", (end - start) / 1e6);
}

static cl_int read_back(struct memory it) {
    if (it.shared) return clEnqueueSVMMemcpy(queue, CL_TRUE, it.bytes, it.shared, it.size, NO_EVENTS);
    if (!it.image.type) {
        return clEnqueueReadBuffer(queue, it.object, CL_TRUE, 0, it.size, it.bytes, NO_EVENTS);
    }
    return clEnqueueReadImage(queue, it.object, CL_TRUE, ORIGIN, it.image.extent,
                              it.image.row_pitch, it.image.slice_pitch, it.bytes, NO_EVENTS);
}

static double widen_half(uint16_t bits) {
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size = exponent == 0    ? ldexp(fraction, -24)
                  : exponent == 31 ? (fraction ? NAN : INFINITY)
                                   : ldexp(1024 + fraction, exponent - 25);
    return bits >> 15 ? -size : size;
}

/* A long double holds every 64-bit integer. */
static long double number_at(const unsigned char *bytes, enum elements elements, size_t size) {
    union {
        uint64_t bits;
        uint16_t half;
        float single;
        double wide;
    } number = {0};
    memcpy(&number, bytes, size);
    if (elements == REALS)
        return size == 2 ? widen_half(number.half) : size == 4 ? number.single : number.wide;
    bool is_negative = elements == SIGNED && bytes[size - 1] >= 0x80;
    return number.bits - (is_negative ? ldexpl(1, 8 * size) : 0);
}

static bool is_close(long double a, long double b, enum elements elements, double tolerance) {
    if (isnan(a) && isnan(b)) return true;
    double allowed = tolerance * fmax(1, fmaxl(fabsl(a), fabsl(b)));
    if (elements != REALS) allowed = ceil(allowed);
    return tolerance > 0 && isfinite(a - b) && fabsl(a - b) <= allowed;
}

void compare(struct memory memory, const char *name, enum elements elements, size_t element_size,
             const char *path) {
    double tolerance = getenv("TOLERANCE") ? atof(getenv("TOLERANCE")) : 0;
    size_t size;
    const unsigned char *recorded = read_file(path, &size);
    if (size != memory.size) fail("compare with a file of another size:", path);
    check(read_back(memory), "read", name);
    for (size_t at = 0; at < size; at += element_size) {
        if (size - at < element_size) elements = UNTYPED, element_size = 1;
        if (memcmp(memory.bytes + at, recorded + at, element_size) == 0) continue;
        long double actual = number_at(memory.bytes + at, elements, element_size);
        long double wanted = number_at(recorded + at, elements, element_size);
        if (elements != UNTYPED && is_close(actual, wanted, elements, tolerance)) continue;
        int digits = elements == REALS ? 17 : 20;
        printf("%s, at byte %zu: %.*Lg, recorded as %.*Lg\n", name, at, digits, actual, digits, wanted);
        differs = true;
        return;
    }
}

int verdict(void) {
    printf("the output %s the recording\n", differs ? "differs from" : "matches");
    return differs;
}

int no_recording(void) {
    puts("the recorded launch never ended, so there is no output to compare");
    return 1;
}
