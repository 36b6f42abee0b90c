// New memory reads as zero, wherever it comes from and however it is first used.
#include "scenario.h"

#include <pthread.h>

// From the heap, and from a recycled mapping that several threads clear.
static const size_t SIZES_TRIED[] = {512, 3 * MIB + 4096};

// Frees memory full of other bytes, for the next allocation of this size to get.
static void leave_litter(Cl cl, size_t size) {
    cl_mem buffer = CREATE(clCreateBuffer, cl.context, 0, size, NULL);
    CHECK(clEnqueueFillBuffer(cl.queue, buffer, "Z", 1, 0, size, NO_EVENTS));
    CHECK(clFinish(cl.queue) | clReleaseMemObject(buffer));
}

static void require_zeros(const unsigned char *bytes, size_t size) {
    REQUIRE(!bytes[0] && memcmp(bytes, bytes + 1, size - 1) == 0, "stale bytes among %zu", size);
}

static void require_zeros_from(Cl cl, cl_mem buffer, size_t offset, size_t size) {
    unsigned char *bytes = malloc(size);
    CHECK(clEnqueueReadBuffer(cl.queue, buffer, CL_TRUE, offset, size, bytes, NO_EVENTS));
    require_zeros(bytes, size);
    free(bytes);
}

typedef struct {
    unsigned char *bytes;
    size_t size;
} Span;

static void CL_CALLBACK require_zeros_natively(void *span) {
    require_zeros(((Span *)span)->bytes, ((Span *)span)->size);
}

typedef enum { READ, MAP, COPY, KERNEL, NATIVE, VIEW, PART, GAPS, FAILED, USES } Use;

static void use_first(Cl cl, cl_program program, Use use, cl_mem other, size_t size) {
    cl_mem buffer = CREATE(clCreateBuffer, cl.context, 0, size, NULL);
    if (use == MAP) {
        void *bytes =
            CREATE(clEnqueueMapBuffer, cl.queue, buffer, CL_TRUE, CL_MAP_READ, 0, size, NO_EVENTS);
        require_zeros(bytes, size);
        CHECK(clEnqueueUnmapMemObject(cl.queue, buffer, bytes, NO_EVENTS));
    } else if (use == COPY) {
        CHECK(clEnqueueCopyBuffer(cl.queue, buffer, other, 0, 0, size, NO_EVENTS));
        require_zeros_from(cl, other, 0, size);
    } else if (use == KERNEL) {
        cl_kernel kernel = kernel_on(program, "k", other);
        CHECK(clSetKernelArg(kernel, 1, sizeof buffer, &buffer));
        enqueue(cl.queue, kernel, size / 64, NULL);
        CHECK(clReleaseKernel(kernel));
        require_zeros_from(cl, other, 0, size);
    } else if (use == NATIVE) {
        Span span = {NULL, size};
        const void *place = &span.bytes;
        CHECK(clEnqueueNativeKernel(cl.queue, require_zeros_natively, &span, sizeof span, 1,
                                    &buffer, &place, NO_EVENTS));
    } else if (use == VIEW) {
        cl_mem part = CREATE(clCreateSubBuffer, buffer, 0, CL_BUFFER_CREATE_TYPE_REGION,
                             &(cl_buffer_region){128, size - 128});
        require_zeros_from(cl, part, 0, size - 128);
        CHECK(clReleaseMemObject(part));
    } else if (use == PART) {
        CHECK(clEnqueueFillBuffer(cl.queue, buffer, "", 1, 0, size - 1, NO_EVENTS));
    } else if (use == GAPS) {
        // Two rows of one byte, which span the whole buffer.
        CHECK(clEnqueueWriteBufferRect(cl.queue, buffer, CL_TRUE, SIZES(0, 0, 0), SIZES(0, 0, 0),
                                       SIZES(1, 2, 1), size - 1, 0, 0, 0, "\0", NO_EVENTS));
    } else if (use == FAILED) {
        cl_event failed = CREATE(clCreateUserEvent, cl.context);
        CHECK(clEnqueueFillBuffer(cl.queue, buffer, "x", 1, 0, size, 1, &failed, NULL));
        CHECK(clSetUserEventStatus(failed, -5) | clReleaseEvent(failed));
    }
    require_zeros_from(cl, buffer, 0, size);
    CHECK(clReleaseMemObject(buffer));
}

SCENARIO(api_new_buffers_are_zero_for_every_first_use) {
    Cl cl = shared_cl();
    cl_program program = build(cl,
                               "kernel void k(global ulong8 *to, global ulong8 *from) {"
                               "  to[get_global_id(0)] = from[get_global_id(0)]; }",
                               "");
    for (int i = 0; i < COUNT(SIZES_TRIED); i++) {
        cl_mem other = zeroed_buffer(cl, SIZES_TRIED[i]);
        for (Use use = 0; use < USES; use++) {
            step("%zu bytes, use %d", SIZES_TRIED[i], use);
            leave_litter(cl, SIZES_TRIED[i]);
            use_first(cl, program, use, other, SIZES_TRIED[i]);
        }
        CHECK(clReleaseMemObject(other));
    }
    CHECK(clReleaseProgram(program));
}

SCENARIO(api_new_images_and_shared_memory_are_zero) {
    Cl cl = shared_cl();
    for (int i = 0; i < COUNT(SIZES_TRIED); i++) {
        size_t size = SIZES_TRIED[i];
        leave_litter(cl, size);
        unsigned char *shared = clSVMAlloc(cl.context, CL_MEM_SVM_FINE_GRAIN_BUFFER, size, 0);
        require_zeros(shared, size);

        leave_litter(cl, size);
        cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, 128, .image_height = size / 512};
        cl_mem image = CREATE(clCreateImage, cl.context, 0,
                              &(cl_image_format){CL_RGBA, CL_UNORM_INT8}, &shape, NULL);
        CHECK(clEnqueueReadImage(cl.queue, image, CL_TRUE, SIZES(0, 0, 0),
                                 SIZES(128, size / 512, 1), 0, 0, shared, NO_EVENTS));
        require_zeros(shared, size);
        clSVMFree(cl.context, shared);
        CHECK(clReleaseMemObject(image));
    }
}

enum { SHARED_SIZE = 8 << 20, WRITERS = 4 };
static cl_mem contended;
static pthread_barrier_t start;

static void *write_own_word(void *index) {
    cl_command_queue queue = queue_with(shared_cl(), 0);
    size_t offset = (size_t)index * (SHARED_SIZE / WRITERS) + MIB;
    pthread_barrier_wait(&start);
    CHECK(clEnqueueWriteBuffer(queue, contended, CL_TRUE, offset, 4, "word", NO_EVENTS));
    CHECK(clReleaseCommandQueue(queue));
    return NULL;
}

SCENARIO(zeroing_a_new_buffer_undoes_no_write_of_another_queue) {
    Cl cl = shared_cl();
    unsigned char *bytes = malloc(SHARED_SIZE);
    pthread_barrier_init(&start, NULL, WRITERS);
    for (int round = 0; round < 20; round++) {
        leave_litter(cl, SHARED_SIZE);
        contended = CREATE(clCreateBuffer, cl.context, 0, SHARED_SIZE, NULL);
        pthread_t threads[WRITERS];
        for (size_t i = 0; i < WRITERS; i++)
            EXPECT(pthread_create(&threads[i], NULL, write_own_word, (void *)i) == 0);
        for (int i = 0; i < WRITERS; i++)
            pthread_join(threads[i], NULL);
        read_buffer(cl, contended, SHARED_SIZE, bytes);
        for (size_t offset = MIB; offset < SHARED_SIZE; offset += SHARED_SIZE / WRITERS) {
            EXPECT(memcmp(bytes + offset, "word", 4) == 0);
            memset(bytes + offset, 0, 4);
        }
        require_zeros(bytes, SHARED_SIZE);
        CHECK(clReleaseMemObject(contended));
    }
}

// The second and third rounds get the mapping of the first.
SCENARIO(zeroing_commits_no_memory_that_nobody_touched) {
    Cl cl = shared_cl();
    CHECK(clEnqueueMarkerWithWaitList(cl.queue, NO_EVENTS) | clFinish(cl.queue));
    size_t size = 64 * MIB, resident = process_bytes("VmRSS:");
    for (int round = 0; round < 3; round++) {
        cl_mem buffer = CREATE(clCreateBuffer, cl.context, 0, size, NULL);
        require_zeros_from(cl, buffer, size / 2 - MIB / 8, MIB / 4);
        CHECK(clEnqueueFillBuffer(cl.queue, buffer, "Z", 1, size / 2, 64, NO_EVENTS));
        CHECK(clFinish(cl.queue));
        EXPECT(process_bytes("VmRSS:") < resident + size / 4);
        CHECK(clReleaseMemObject(buffer));
    }
}

enum { INITIALIZE = 0x2030, LOCAL = 1, PRIVATE = 2 };

// Each work-item adds up memory that it has not written, and then leaves litter in all of it.
static const char PEEKS[] = "typedef struct { char c; long l; } Padded;\n"
                            "kernel void k(global uint *out, local uint *given) {\n"
                            "  local uint declared[16];\n"
                            "  uint i = get_global_id(0), l = get_local_id(0), array[40];\n"
                            "  Padded padded;\n"
                            "  uint in_private = array[i % 40] + ((uchar *)&padded)[i % 16];\n"
                            "  uint in_local = declared[15 - l] + given[15 - l];\n"
                            "  barrier(CLK_LOCAL_MEM_FENCE);\n"
                            "  declared[l] = given[l] = 7;\n"
                            "  for (int j = 0; j < 40; j++) ((volatile uint *)array)[j] = 7;\n"
                            "  for (int j = 0; j < 16; j++) ((volatile uchar *)&padded)[j] = 7;\n"
                            "  out[i] = (in_local != 0) | (in_private != 0) << 1;\n}\n";

// Gives the kinds of memory in which some work-item found litter.
static cl_uint litter_found(Cl cl, cl_program program) {
    cl_uint out[1024], found = 0;
    cl_mem buffer = zeroed_buffer(cl, sizeof out);
    cl_kernel kernel = kernel_on(program, "k", buffer);
    CHECK(clSetKernelArg(kernel, 1, 64, NULL));
    for (int round = 0; round < 3; round++) {
        CHECK(try_launch(cl, kernel, COUNT(out), 16));
        read_buffer(cl, buffer, sizeof out, out);
        for (int i = 0; i < COUNT(out); i++)
            found |= out[i];
    }
    return found;
}

static void initialize_on_tier(int tier) {
    setenv(tier < 2 ? "FERROCL_TIER" : "FERROCL_CHECK", (char *[]){"quick", "optimized", "1"}[tier],
           1);
    Cl plain = shared_cl();
    // This also leaves code in the cache that must not serve the other contexts.
    cl_program program = build(plain, PEEKS, "");
    EXPECT(litter_found(plain, program) & LOCAL);
    size_t size = INFO(clGetProgramInfo, program, size_t, CL_PROGRAM_BINARY_SIZES);
    const unsigned char *binary = malloc(size);
    CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));

    cl_context_properties properties[] = {INITIALIZE, 4, 0};
    REFUSE_CREATE(CL_INVALID_PROPERTY, clCreateContext, properties, 1, &plain.device, NULL, NULL);
    for (int kinds = LOCAL; kinds <= (LOCAL | PRIVATE); kinds++) {
        properties[1] = kinds;
        Cl cl = {plain.device, CREATE(clCreateContext, properties, 1, &plain.device, NULL, NULL),
                 0};
        cl.queue = queue_with(cl, 0);
        EXPECT(!(litter_found(cl, build(cl, PEEKS, "")) & kinds));
        program =
            CREATE(clCreateProgramWithBinary, cl.context, 1, &cl.device, &size, &binary, NULL);
        CHECK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
        EXPECT(!(litter_found(cl, program) & kinds));
    }
}

SCENARIO(a_context_can_have_local_and_private_memory_zeroed) {
    run_variants(initialize_on_tier, 3);
}
