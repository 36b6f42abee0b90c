/* The steps of a launch. Each ends the program with a message if OpenCL refuses. */
#pragma once

#include <stdbool.h>

#include "opencl.h"

struct image {
    cl_uint type;
    cl_image_format format;
    size_t extent[3]; /* layers are the last dimension used */
    size_t row_pitch, slice_pitch;
};

/* A buffer, an image or shared virtual memory, filled from a file. */
struct memory {
    cl_mem object;
    char *shared;
    struct image image;
    unsigned char *bytes;
    size_t size;
};

/* What a memory holds. Untyped bytes are compared exactly. */
enum elements { UNTYPED, SIGNED, UNSIGNED, REALS };

/* Takes the first platform whose name contains $PLATFORM. */
void open_device(void);

cl_program load_source(const char *path);
cl_program load_spirv(const char *path);
cl_program load_binary(const char *path);
void specialize(cl_program program, cl_uint id, const void *value, size_t size);
void build(cl_program program, const char *options);
void compile(cl_program unit, const char *options);
cl_program link_units(const cl_program *units, cl_uint count, const char *options);
cl_kernel find_kernel(cl_program program, const char *name);

struct memory load_buffer(const char *path);
struct memory load_image(const char *path, struct image image);
struct memory load_shared(const char *path);
cl_mem sub_buffer(cl_mem parent, size_t offset, size_t size);
cl_mem image_view(cl_mem parent, struct image image);

void set_value(cl_kernel kernel, cl_uint index, const char *name, const void *value, size_t size);
void set_memory(cl_kernel kernel, cl_uint index, const char *name, cl_mem object);
void set_shared(cl_kernel kernel, cl_uint index, const char *name, const void *pointer);
void set_local(cl_kernel kernel, cl_uint index, const char *name, size_t size);
void set_sampler(cl_kernel kernel, cl_uint index, const char *name, bool normalized,
                 cl_uint addressing, cl_uint filter);

void launch(cl_kernel kernel, cl_uint dimensions, const size_t *offset, const size_t *global,
            const size_t *local);

/* Prints the first difference from a file. Floating-point numbers may differ by $TOLERANCE. */
void compare(struct memory memory, const char *name, enum elements elements, size_t element_size,
             const char *path);

/* These give the exit status. */
int verdict(void);
int no_recording(void);
