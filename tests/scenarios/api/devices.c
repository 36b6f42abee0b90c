// Devices, contexts and what the driver does not offer.
#include "scenario.h"

#include <CL/cl_gl.h>
#include <sched.h>

static void read_affinity(void *mask) {
    EXPECT(sched_getaffinity(0, sizeof(cpu_set_t), mask) == 0);
}

static void require_parents_build_serves(cl_device_id parent, cl_device_id part) {
    cl_device_id both[] = {part, parent};
    cl_context context = CREATE(clCreateContext, NULL, 2, both, NULL, NULL);
    Cl whole = {parent, context, NULL}, cl = {part, context, NULL};
    cl.queue = queue_with(cl, 0);
    char *source = trivial_source(1);
    cl_program program = build(whole, source, "");
    cl_build_status status;
    CHECK(clGetProgramBuildInfo(program, part, CL_PROGRAM_BUILD_STATUS, 4, &status, NULL));
    EXPECT(status == CL_BUILD_SUCCESS);
    CHECK(try_run_trivial(cl, program, "k", 1) | clReleaseProgram(program));
    close_cl(cl);
    free(source);
}

SCENARIO(api_sub_devices_keep_to_their_own_cores) {
    Cl root = shared_cl();
    cl_uint units = DEVICE_INFO(root, cl_uint, CL_DEVICE_MAX_COMPUTE_UNITS), count;
    cl_device_id parts[2];
#define PARTITION(scheme, ...)                                                                     \
    clCreateSubDevices(root.device,                                                                \
                       (cl_device_partition_property[]){CL_DEVICE_PARTITION_##scheme, __VA_ARGS__, \
                                                        0},                                        \
                       COUNT(parts), parts, &count)
    if (units < 2) {
        REFUSE(CL_INVALID_VALUE, PARTITION(EQUALLY, 1));
        return;
    }
    REFUSE(CL_DEVICE_PARTITION_FAILED, PARTITION(EQUALLY, units));
    REFUSE(CL_INVALID_DEVICE_PARTITION_COUNT, PARTITION(EQUALLY, units + 1));
    REFUSE(CL_INVALID_DEVICE_PARTITION_COUNT, PARTITION(BY_COUNTS, units, 1, 0));
    REFUSE(CL_INVALID_DEVICE_PARTITION_COUNT, PARTITION(BY_COUNTS, 2, -1, 0));
    CHECK(PARTITION(BY_COUNTS, 1, 1, 0));
    EXPECT(count == 2);

    require_parents_build_serves(root.device, parts[0]);

    cl_context context = CREATE(clCreateContext, NULL, 2, parts, NULL, NULL);
    REFUSE_CREATE(CL_INVALID_DEVICE, clCreateCommandQueue, context, root.device, 0);
    cpu_set_t masks[2];
    cl_event events[2];
    for (int i = 0; i < 2; i++) {
        Cl cl = {parts[i], context, CREATE(clCreateCommandQueue, context, parts[i], 0)};
        EXPECT(DEVICE_INFO(cl, cl_device_id, CL_DEVICE_PARENT_DEVICE) == root.device);
        CHECK(try_trivial(cl, 1));
        events[i] = enqueue_call(cl.queue, read_affinity, &masks[i], i, events);
        CHECK(clReleaseCommandQueue(cl.queue) | clReleaseDevice(parts[i]));
    }
    CHECK(clWaitForEvents(1, &events[1]));
    EXPECT(CPU_COUNT(&masks[0]) == 1 && CPU_COUNT(&masks[1]) == 1);
    EXPECT(!CPU_EQUAL(&masks[0], &masks[1]));
    CHECK(clReleaseEvent(events[0]) | clReleaseEvent(events[1]) | clReleaseContext(context));
}

static void CL_CALLBACK keep_sentence(const char *sentence, const void *, size_t, void *kept) {
    snprintf(kept, 200, "%s", sentence);
}

static void CL_CALLBACK raise_flag(cl_context, void *flag) {
    *(bool *)flag = true;
}

SCENARIO(api_contexts_explain_errors_and_outlive_their_handles) {
    char sentence[200] = "", byte;
    bool is_destroyed = false;
    Cl cl = {.device = shared_cl().device};
    cl.context = CREATE(clCreateContext, NULL, 1, &cl.device, keep_sentence, sentence);
    CHECK(clSetContextDestructorCallback(cl.context, raise_flag, &is_destroyed));
    cl.queue = queue_with(cl, 0);
    cl_mem buffer = zeroed_buffer(cl, 100);
    CHECK(clReleaseContext(cl.context));
    REFUSE(CL_INVALID_CONTEXT, clReleaseContext(cl.context));
    REFUSE(CL_INVALID_VALUE, clEnqueueReadBuffer(cl.queue, buffer, 1, 122, 1, &byte, NO_EVENTS));
    EXPECT(strcmp(sentence, "clEnqueueReadBuffer: the region ends at byte 123 of a memory object "
                            "of 100 bytes") == 0);
    EXPECT(INFO(clGetCommandQueueInfo, cl.queue, cl_context, CL_QUEUE_CONTEXT) == cl.context);
    CHECK(clReleaseCommandQueue(cl.queue));
    EXPECT(!is_destroyed);
    CHECK(clReleaseMemObject(buffer));
    EXPECT(is_destroyed);
}

SCENARIO(api_absent_features_give_errors) {
    Cl cl = shared_cl();
    REFUSE_CREATE(CL_INVALID_OPERATION, clCreateFromGLBuffer, cl.context, 0, 1);
    REFUSE_CREATE(CL_INVALID_OPERATION, clCreateFromGLTexture, cl.context, 0, 1, 2, 3);
    REFUSE_CREATE(CL_DEVICE_NOT_FOUND, clCreateContextFromType, NULL, CL_DEVICE_TYPE_GPU, NULL,
                  NULL);
    char name[2];
    REFUSE(CL_INVALID_VALUE, clGetDeviceInfo(cl.device, CL_DEVICE_VERSION, 2, name, NULL));
    REFUSE(CL_INVALID_VALUE, clGetDeviceInfo(cl.device, 0, 2, name, NULL));
}
