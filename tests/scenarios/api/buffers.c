// Buffers and the commands on them.
#include "scenario.h"

#include <stdint.h>
#include <sys/mman.h>

static unsigned char *numbered(size_t size) {
    unsigned char *bytes = malloc(size);
    for (size_t i = 0; i < size; i++)
        bytes[i] = i * 7 + i / 251;
    return bytes;
}

static void require_contents(Cl cl, cl_mem buffer, size_t size, const void *expected) {
    void *actual = malloc(size);
    read_buffer(cl, buffer, size, actual);
    EXPECT(memcmp(actual, expected, size) == 0);
    free(actual);
}

static cl_mem sub_buffer(cl_mem parent, cl_mem_flags flags, size_t origin, size_t size) {
    cl_buffer_region region = {origin, size};
    return CREATE(clCreateSubBuffer, parent, flags, CL_BUFFER_CREATE_TYPE_REGION, &region);
}

// The sizes lie on both sides of those where the work is shared among threads.
SCENARIO(api_copies_and_fills_of_every_size) {
    Cl cl = shared_cl();
    const size_t sizes[] = {384, 70016, 3 * MIB + 1152, 9 * MIB + 128};
    for (int n = 0; n < COUNT(sizes); n++) {
        size_t size = sizes[n];
        unsigned char *model = numbered(size), *pattern = numbered(128);
        cl_mem buffer = CREATE(clCreateBuffer, cl.context, CL_MEM_COPY_HOST_PTR, size, model);
        require_contents(cl, buffer, size, model);
        CHECK(clEnqueueCopyBuffer(cl.queue, buffer, buffer, 1, size / 2 + 3, size / 2 - 3,
                                  NO_EVENTS));
        memcpy(model + size / 2 + 3, model + 1, size / 2 - 3);
        require_contents(cl, buffer, size, model);
        for (size_t width = size < 4 * MIB ? 1 : 128; width <= 128; width *= 2) {
            CHECK(clEnqueueFillBuffer(cl.queue, buffer, pattern, width, width, size - 2 * width,
                                      NO_EVENTS));
            for (size_t i = width; i < size - width; i++)
                model[i] = pattern[i & (width - 1)];
            require_contents(cl, buffer, size, model);
        }
        CHECK(clReleaseMemObject(buffer));
        free(model), free(pattern);
    }
}

SCENARIO(api_rectangles) {
    enum { ROW = 1100, SLICE = ROW * 300, SIZE = SLICE * 5 };
    Cl cl = shared_cl();
    unsigned char *source = numbered(SIZE), *model = calloc(SIZE, 1), *back = calloc(SIZE, 1);
    cl_mem buffer = zeroed_buffer(cl, SIZE);
    const size_t *region = SIZES(520, 290, 4), *origin = SIZES(3, 2, 1), *zero = SIZES(0, 0, 0);
    CHECK(clEnqueueWriteBufferRect(cl.queue, buffer, CL_FALSE, origin, zero, region, ROW, SLICE, 0,
                                   0, source, NO_EVENTS));
    // The rows interleave with those of the source, and touch them.
    CHECK(clEnqueueCopyBufferRect(cl.queue, buffer, buffer, origin, SIZES(523, 2, 1), region, ROW,
                                  SLICE, ROW, SLICE, NO_EVENTS));
    REFUSE(CL_MEM_COPY_OVERLAP,
           clEnqueueCopyBufferRect(cl.queue, buffer, buffer, origin, SIZES(522, 2, 1), region, ROW,
                                   SLICE, ROW, SLICE, NO_EVENTS));
    for (size_t z = 0; z < 4; z++)
        for (size_t y = 0; y < 290; y++)
            for (size_t x = 3; x <= 523; x += 520)
                memcpy(model + (z + 1) * SLICE + (y + 2) * ROW + x, source + (z * 290 + y) * 520,
                       520);
    require_contents(cl, buffer, SIZE, model);
    CHECK(clEnqueueReadBufferRect(cl.queue, buffer, CL_TRUE, SIZES(523, 2, 1), zero, region, ROW,
                                  SLICE, 0, 0, back, NO_EVENTS));
    EXPECT(memcmp(back, source, 520 * 290 * 4) == 0);

#define READ_RECT(origin, region, row, slice)                                                      \
    clEnqueueReadBufferRect(cl.queue, buffer, CL_TRUE, origin, zero, region, row, slice, 0, 0,     \
                            back, NO_EVENTS)
    REFUSE(CL_INVALID_VALUE, READ_RECT(origin, SIZES(4, 0, 1), ROW, SLICE));
    REFUSE(CL_INVALID_VALUE, READ_RECT(origin, region, 519, SLICE));
    REFUSE(CL_INVALID_VALUE, READ_RECT(origin, region, ROW, ROW * 289));
    REFUSE(CL_INVALID_VALUE, READ_RECT(origin, region, ROW, SLICE - 1));
    REFUSE(CL_INVALID_VALUE, READ_RECT(SIZES(0, 0, 2), region, ROW, SLICE));
    // Each of these would wrap around to a place inside the buffer.
    REFUSE(CL_INVALID_VALUE, READ_RECT(SIZES(0, 1ul << 62, 0), SIZES(4, 1, 1), 4, 0));
    REFUSE(CL_INVALID_VALUE, READ_RECT(zero, SIZES(4, (1ul << 62) + 1, 1), 4, 0));
    REFUSE(CL_INVALID_VALUE, READ_RECT(zero, SIZES(4, 1, 3), 4, 1ul << 63));
    REFUSE(CL_INVALID_VALUE, READ_RECT(SIZES(SIZE_MAX, 0, 0), SIZES(4, 1, 1), 0, 0));
    CHECK(clReleaseMemObject(buffer));
    free(source), free(model), free(back);
}

SCENARIO(api_host_pointer_at_any_alignment_before_a_guard_page) {
    Cl cl = shared_cl();
    char *page = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    EXPECT(mprotect(page + 4096, 4096, PROT_NONE) == 0);
    for (size_t size = 1; size < 200; size += 13) {
        char *host = page + 4096 - size, byte = size, copy[200];
        cl_mem buffer = CREATE(clCreateBuffer, cl.context, CL_MEM_USE_HOST_PTR, size, host);
        CHECK(clEnqueueFillBuffer(cl.queue, buffer, &byte, 1, 0, size, NO_EVENTS));
        read_buffer(cl, buffer, size, copy);
        char *last = CREATE(clEnqueueMapBuffer, cl.queue, buffer, CL_TRUE, CL_MAP_READ, size - 1, 1,
                            NO_EVENTS);
        EXPECT(last == host + size - 1 && *last == byte && copy[0] == byte);
        EXPECT(INFO(clGetMemObjectInfo, buffer, cl_uint, CL_MEM_MAP_COUNT) == 1);
        CHECK(clEnqueueUnmapMemObject(cl.queue, buffer, last, NO_EVENTS));
        REFUSE(CL_INVALID_VALUE, clEnqueueUnmapMemObject(cl.queue, buffer, last, NO_EVENTS));
        CHECK(clReleaseMemObject(buffer));
    }
    munmap(page, 8192);
}

static char destroyed[8];

static void CL_CALLBACK record_destruction(cl_mem, void *letter) {
    strcat(destroyed, letter);
}

SCENARIO(api_sub_buffers) {
    Cl cl = shared_cl();
    char host[1024] = {0}, seven = 7;
    cl_mem_flags flags = CL_MEM_USE_HOST_PTR | CL_MEM_READ_ONLY | CL_MEM_HOST_READ_ONLY;
    cl_mem parent = CREATE(clCreateBuffer, cl.context, flags, sizeof host, host);
    cl_mem part = sub_buffer(parent, 0, 128, 256), other = sub_buffer(parent, 0, 256, 256);
    EXPECT(INFO(clGetMemObjectInfo, part, cl_mem_flags, CL_MEM_FLAGS) == flags);
    EXPECT(INFO(clGetMemObjectInfo, part, void *, CL_MEM_HOST_PTR) == host + 128);
    EXPECT(INFO(clGetMemObjectInfo, part, cl_mem, CL_MEM_ASSOCIATED_MEMOBJECT) == parent);
    REFUSE(CL_MEM_COPY_OVERLAP, clEnqueueCopyBuffer(cl.queue, part, other, 0, 0, 129, NO_EVENTS));
    REFUSE(CL_INVALID_OPERATION,
           clEnqueueWriteBuffer(cl.queue, part, CL_TRUE, 0, 1, &seven, NO_EVENTS));
    REFUSE_CREATE(CL_INVALID_OPERATION, clEnqueueMapBuffer, cl.queue, part, CL_TRUE, CL_MAP_WRITE,
                  0, 1, NO_EVENTS);

#define REFUSE_PART(code, buffer, flags, origin, size)                                             \
    REFUSE_CREATE(code, clCreateSubBuffer, buffer, flags, CL_BUFFER_CREATE_TYPE_REGION,            \
                  (&(cl_buffer_region){origin, size}))
    REFUSE_PART(CL_INVALID_MEM_OBJECT, part, 0, 0, 1);
    REFUSE_PART(CL_INVALID_VALUE, parent, CL_MEM_READ_WRITE, 0, 1);
    REFUSE_PART(CL_INVALID_VALUE, parent, CL_MEM_HOST_WRITE_ONLY, 0, 1);
    REFUSE_PART(CL_INVALID_VALUE, parent, CL_MEM_ALLOC_HOST_PTR, 0, 1);
    REFUSE_PART(CL_INVALID_VALUE, parent, 0, 128, SIZE_MAX - 100);
    REFUSE_PART(CL_INVALID_BUFFER_SIZE, parent, 0, 0, 0);
    REFUSE_PART(CL_MISALIGNED_SUB_BUFFER_OFFSET, parent, 0, 64, 1);

    // A command keeps its sub-buffer alive, and that keeps the parent.
    CHECK(clSetMemObjectDestructorCallback(parent, record_destruction, "c"));
    CHECK(clSetMemObjectDestructorCallback(parent, record_destruction, "b"));
    CHECK(clSetMemObjectDestructorCallback(part, record_destruction, "a"));
    cl_event gate = CREATE(clCreateUserEvent, cl.context);
    CHECK(clEnqueueFillBuffer(cl.queue, part, &seven, 1, 1, 2, 1, &gate, NULL));
    CHECK(clReleaseMemObject(parent) | clReleaseMemObject(part) | clReleaseMemObject(other));
    EXPECT(strcmp(destroyed, "") == 0);
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE) | clFinish(cl.queue) | clReleaseEvent(gate));
    EXPECT(strcmp(destroyed, "abc") == 0);
    EXPECT(memcmp(host + 128, "\0\7\7\0", 4) == 0);
}

SCENARIO(api_bad_buffer_calls_change_nothing) {
    Cl cl = shared_cl(), other = open_cl();
    char host[64] = {1}, zeros[64] = {0};
    REFUSE_CREATE(CL_INVALID_BUFFER_SIZE, clCreateBuffer, cl.context, 0, 0, NULL);
    REFUSE_CREATE(CL_INVALID_BUFFER_SIZE, clCreateBuffer, cl.context, 0, SIZE_MAX, NULL);
    REFUSE_CREATE(CL_INVALID_HOST_PTR, clCreateBuffer, cl.context, 0, 64, host);
    REFUSE_CREATE(CL_INVALID_HOST_PTR, clCreateBuffer, cl.context, CL_MEM_USE_HOST_PTR, 64, NULL);
    REFUSE_CREATE(CL_INVALID_VALUE, clCreateBuffer, cl.context, 1ul << 40, 64, NULL);
    REFUSE_CREATE(CL_INVALID_VALUE, clCreateBuffer, cl.context,
                  CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 64, NULL);
    REFUSE_CREATE(CL_INVALID_PROPERTY, clCreateBufferWithProperties, cl.context,
                  ((cl_mem_properties[]){1, 1, 0}), 0, 64, NULL);

    cl_mem buffer = zeroed_buffer(cl, 64);
    cl_event foreign = CREATE(clCreateUserEvent, other.context), untouched = NULL;
#define WRITE(queue, buffer, offset, size, host, count, list)                                      \
    clEnqueueWriteBuffer(queue, buffer, CL_TRUE, offset, size, host, count, list, &untouched)
    REFUSE(CL_INVALID_VALUE, WRITE(cl.queue, buffer, 1, 64, host, 0, NULL));
    REFUSE(CL_INVALID_VALUE, WRITE(cl.queue, buffer, SIZE_MAX, 2, host, 0, NULL));
    REFUSE(CL_INVALID_VALUE, WRITE(cl.queue, buffer, 0, 64, NULL, 0, NULL));
    REFUSE(CL_INVALID_CONTEXT, WRITE(other.queue, buffer, 0, 64, host, 0, NULL));
    REFUSE(CL_INVALID_CONTEXT, WRITE(cl.queue, buffer, 0, 64, host, 1, &foreign));
    REFUSE(CL_INVALID_EVENT_WAIT_LIST, WRITE(cl.queue, buffer, 0, 64, host, 1, NULL));
    REFUSE(CL_INVALID_EVENT_WAIT_LIST, WRITE(cl.queue, buffer, 0, 64, host, 0, &foreign));
    REFUSE(CL_INVALID_EVENT_WAIT_LIST, WRITE(cl.queue, buffer, 0, 1, host, 1, (cl_event *)&buffer));
    REFUSE(CL_INVALID_MEM_OBJECT, WRITE(cl.queue, (cl_mem)cl.queue, 0, 64, host, 0, NULL));
    REFUSE(CL_INVALID_COMMAND_QUEUE, WRITE((cl_command_queue)buffer, buffer, 0, 1, host, 0, NULL));
    REFUSE(CL_INVALID_VALUE, clEnqueueFillBuffer(cl.queue, buffer, host, 3, 0, 3, NO_EVENTS));
    REFUSE(CL_INVALID_VALUE, clEnqueueFillBuffer(cl.queue, buffer, host, 4, 2, 4, NO_EVENTS));
    REFUSE(CL_INVALID_VALUE, clEnqueueMigrateMemObjects(cl.queue, 1, &buffer, 4, NO_EVENTS));
    CHECK(clEnqueueMigrateMemObjects(cl.queue, 1, &buffer, CL_MIGRATE_MEM_OBJECT_HOST, NO_EVENTS));
    EXPECT(untouched == NULL);
    require_contents(cl, buffer, 64, zeros);
    CHECK(clReleaseMemObject(buffer) | clReleaseEvent(foreign));
    close_cl(other);
}
