// Command buffers: recording, replaying, updating and remapping.
#include "extensions.h"

#include <pthread.h>

// Does not commute, so that a result tells which launches ran and in which order.
static const char MIX[] = "kernel void mix(global uint *p, uint n) {\n"
                          "  p[get_global_id(0)] = p[get_global_id(0)] * 31 + n;\n}\n";

static cl_kernel kernel_from(Cl cl, const char *source, const char *name) {
    cl_program program = build(cl, source, "");
    cl_kernel kernel = CREATE(clCreateKernel, program, name);
    CHECK(clReleaseProgram(program));
    return kernel;
}

static MutableCommand record_mix(CommandBuffer buffer, cl_command_queue queue, cl_kernel kernel,
                                 cl_mem memory, cl_uint n, size_t items, cl_uint count,
                                 const SyncPoint *after, SyncPoint *point) {
    MutableCommand command;
    CHECK(clSetKernelArg(kernel, 0, sizeof memory, &memory) | clSetKernelArg(kernel, 1, 4, &n));
    CHECK(KHR(clCommandNDRangeKernel)(buffer, queue, NULL, kernel, 1, NULL, &items, NULL, count,
                                      count ? after : NULL, point, &command));
    return command;
}

static void replay(CommandBuffer buffer) {
    cl_event event;
    CHECK(KHR(clEnqueueCommandBuffer)(0, NULL, buffer, 0, NULL, &event));
    EXPECT(INFO(clGetEventInfo, event, cl_uint, CL_EVENT_COMMAND_TYPE) == COMMAND_COMMAND_BUFFER);
    CHECK(clWaitForEvents(1, &event));
    CHECK(clReleaseEvent(event));
}

static cl_uint word_at(Cl cl, cl_mem memory, size_t index) {
    cl_uint word;
    CHECK(clEnqueueReadBuffer(cl.queue, memory, CL_TRUE, index * 4, 4, &word, NO_EVENTS));
    return word;
}

static cl_int update(CommandBuffer buffer, Update change) {
    return KHR(clUpdateMutableCommands)(buffer, 1, &(cl_uint){0}, &(const Update *){&change});
}

static cl_uint state_of(CommandBuffer buffer) {
    return INFO(KHR(clGetCommandBufferInfo), buffer, cl_uint, BUFFER_STATE);
}

SCENARIO(api_command_buffer_replays_every_kind_of_command) {
    Cl cl = shared_cl();
    cl_kernel kernel = kernel_from(cl, MIX, "mix");
    cl_mem words = zeroed_buffer(cl, 32), out = zeroed_buffer(cl, 32), images[2];
    cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE1D, .image_width = 4};
    for (int i = 0; i < 2; i++)
        images[i] = CREATE(clCreateImage, cl.context, 0,
                           &(cl_image_format){CL_R, CL_UNSIGNED_INT32}, &shape, NULL);
    cl_uint *shared = clSVMAlloc(cl.context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 8, 0), pattern = 7;
    Sizes zero = SIZES(0, 0, 0), second = SIZES(1, 0, 0), one = SIZES(1, 1, 1);

    CommandBuffer buffer = new_command_buffer(1, &cl.queue, 0);
    record_mix(buffer, NULL, kernel, words, 5, 1, 0, NULL, NULL);
    CHECK(RECORD(clCommandFillBuffer, buffer, words, &pattern, 4, 4, 4));
    CHECK(RECORD(clCommandCopyBuffer, buffer, words, out, 0, 0, 4));
    CHECK(RECORD(clCommandCopyBufferRect, buffer, words, out, SIZES(4, 0, 0), SIZES(0, 1, 0),
                 SIZES(4, 1, 1), 8, 0, 4, 0));
    CHECK(RECORD(clCommandCopyBufferToImage, buffer, words, images[0], 0, second, one));
    CHECK(RECORD(clCommandCopyImage, buffer, images[0], images[1], second, zero, one));
    CHECK(RECORD(clCommandFillImage, buffer, images[1], ((cl_uint[]){9, 0, 0, 0}), second, one));
    CHECK(RECORD(clCommandCopyImageToBuffer, buffer, images[1], out, zero, SIZES(3, 1, 1), 8));
    CHECK(RECORD(clCommandSVMMemFill, buffer, shared, &pattern, 4, 4));
    CHECK(RECORD(clCommandSVMMemcpy, buffer, shared + 1, shared, 4));
    CHECK(KHR(clFinalizeCommandBuffer)(buffer));
    // None of this reaches the recording.
    pattern = 0;
    CHECK(clSetKernelArg(kernel, 1, 4, &pattern) | clReleaseKernel(kernel));
    CHECK(clReleaseMemObject(images[0]) | clReleaseMemObject(images[1]));
    EXPECT(word_at(cl, words, 0) == 0);

    for (cl_uint round = 0, mixed = 5, got[5]; round < 3; round++, mixed = mixed * 31 + 5) {
        shared[0] = shared[1] = 0;
        replay(buffer);
        read_buffer(cl, out, sizeof got, got);
        EXPECT(memcmp(got, (cl_uint[]){mixed, 7, mixed, 9, 0}, sizeof got) == 0 && shared[1] == 7);
    }
    CHECK(KHR(clReleaseCommandBuffer)(buffer));
    CHECK(clReleaseMemObject(words) | clReleaseMemObject(out));
    clSVMFree(cl.context, shared);
}

SCENARIO(api_command_buffer_refuses_misuse) {
    Cl cl = shared_cl(), other = open_cl();
    cl_kernel kernel = kernel_from(cl, MIX, "mix");
    cl_mem words = zeroed_buffer(cl, 32), foreign = zeroed_buffer(other, 32);
    cl_command_queue second = queue_with(cl, 0), two[] = {cl.queue, second};
    clCreateCommandBuffer_t *create = KHR(clCreateCommandBuffer);
    clCommandBarrierWithWaitList_t *barrier = KHR(clCommandBarrierWithWaitList);
    clEnqueueCommandBuffer_t *submit = KHR(clEnqueueCommandBuffer);
    REFUSE_CREATE(CL_INVALID_VALUE, create, 0, NULL, NULL);
    REFUSE_CREATE(CL_INVALID_CONTEXT, create, 2, ((cl_command_queue[]){second, other.queue}), NULL);
    REFUSE_CREATE(CL_INVALID_VALUE, create, 1, two, ((cl_properties[]){BUFFER_FLAGS, 64, 0}));

    CommandBuffer buffer = new_command_buffer(1, &cl.queue, 0),
                  wide = new_command_buffer(2, two, 0);
    MutableCommand command;
    REFUSE(INVALID_COMMAND_BUFFER, barrier((CommandBuffer)words, NULL, NULL, 0, NULL, NULL, NULL));
    REFUSE(CL_INVALID_COMMAND_QUEUE, barrier(buffer, second, NULL, 0, NULL, NULL, NULL));
    REFUSE(CL_INVALID_COMMAND_QUEUE, barrier(wide, NULL, NULL, 0, NULL, NULL, NULL));
    REFUSE(INVALID_SYNC_POINTS, barrier(buffer, NULL, NULL, 1, &(SyncPoint){0}, NULL, NULL));
    REFUSE(INVALID_SYNC_POINTS, barrier(buffer, NULL, NULL, 1, NULL, NULL, NULL));
    REFUSE(CL_INVALID_VALUE, barrier(buffer, NULL, NULL, 0, NULL, NULL, &command));
    REFUSE(CL_INVALID_CONTEXT, RECORD(clCommandCopyBuffer, buffer, words, foreign, 0, 0, 4));
    REFUSE(CL_MEM_COPY_OVERLAP, RECORD(clCommandCopyBuffer, buffer, words, words, 0, 2, 4));
    REFUSE(CL_INVALID_KERNEL_ARGS,
           RECORD(clCommandNDRangeKernel, buffer, kernel, 1, NULL, SIZES(8), NULL));
    command = record_mix(buffer, NULL, kernel, words, 1, 1, 0, NULL, NULL);
    REFUSE(CL_INVALID_WORK_GROUP_SIZE,
           RECORD(clCommandNDRangeKernel, buffer, kernel, 1, NULL, SIZES(8), SIZES(3)));
    REFUSE(CL_INVALID_OPERATION, submit(0, NULL, buffer, NO_EVENTS));
    EXPECT(state_of(buffer) == STATE_RECORDING);

    CHECK(KHR(clFinalizeCommandBuffer)(buffer));
    REFUSE(CL_INVALID_OPERATION, KHR(clFinalizeCommandBuffer)(buffer));
    REFUSE(CL_INVALID_OPERATION, barrier(buffer, NULL, NULL, 0, NULL, NULL, NULL));
    REFUSE(CL_INVALID_OPERATION, update(buffer, (Update){.command = command}));
    REFUSE(CL_INVALID_VALUE, submit(2, two, buffer, NO_EVENTS));
    REFUSE(CL_INVALID_CONTEXT, submit(1, &other.queue, buffer, NO_EVENTS));
    // The refused calls have recorded nothing.
    CHECK(submit(1, &second, buffer, NO_EVENTS));
    CHECK(clFinish(second));
    EXPECT(word_at(cl, words, 0) == 1 && word_at(cl, words, 1) == 0);

    CommandBuffer limited = CREATE(create, 1, two, ((cl_properties[]){BUFFER_ASSERTS, 1, 0}));
    REFUSE(CL_INVALID_VALUE,
           RECORD(clCommandNDRangeKernel, limited, kernel, 1, NULL, SIZES(8), NULL));
    CommandBuffer all[] = {buffer, wide, limited};
    for (int i = 0; i < COUNT(all); i++)
        CHECK(KHR(clReleaseCommandBuffer)(all[i]));
    CHECK(clReleaseMemObject(words) | clReleaseMemObject(foreign) | clReleaseKernel(kernel));
    CHECK(clReleaseCommandQueue(second));
    close_cl(other);
}

SCENARIO(api_command_buffer_updates_reach_only_later_enqueues) {
    Cl cl = shared_cl();
    cl_kernel kernel = kernel_from(cl, MIX, "mix");
    cl_mem words = zeroed_buffer(cl, 32);
    CommandBuffer buffer = new_command_buffer(1, &cl.queue, FLAG_MUTABLE);
    MutableCommand deferred, sized;
    CHECK(KHR(clCommandNDRangeKernel)(buffer, NULL, NULL, kernel, 1, NULL, SIZES(2), SIZES(2), 0,
                                      NULL, NULL, &deferred));
    CHECK(clSetKernelArg(kernel, 0, sizeof words, &words) |
          clSetKernelArg(kernel, 1, 4, &(int){9}));
    CHECK(KHR(clCommandNDRangeKernel)(buffer, NULL,
                                      (cl_properties[]){UPDATABLE_FIELDS, FIELD_GLOBAL_SIZE, 0},
                                      kernel, 1, SIZES(6), SIZES(0), NULL, 0, NULL, NULL, &sized));
    Setting both[] = {{0, sizeof words, &words}, {1, 4, &(int){1}}}, two = {1, 4, &(int){2}};
    REFUSE(CL_INVALID_OPERATION, update(buffer, (Update){deferred, 2, .args = both}));
    CHECK(KHR(clFinalizeCommandBuffer)(buffer));
    CHECK(update(buffer, (Update){deferred, 1, .args = both}));
    EXPECT(state_of(buffer) == STATE_FINALIZED);
    REFUSE(CL_INVALID_OPERATION, KHR(clEnqueueCommandBuffer)(0, NULL, buffer, NO_EVENTS));
    CHECK(update(buffer, (Update){deferred, 1, .args = both + 1}));
    EXPECT(state_of(buffer) == STATE_EXECUTABLE);

    REFUSE(CL_INVALID_OPERATION, update(buffer, (Update){sized, 1, .args = &two}));
    REFUSE(CL_INVALID_OPERATION, update(buffer, (Update){deferred, .work_dim = 2}));
    REFUSE(CL_INVALID_OPERATION, update(buffer, (Update){deferred, .global = SIZES(3)}));
    REFUSE(CL_INVALID_VALUE, update(buffer, (Update){deferred, .num_args = 1}));
    REFUSE(INVALID_MUTABLE_COMMAND, update(buffer, (Update){.command = (MutableCommand)kernel}));
    // The second change is wrong, so the first is not made either.
    const Update *changes[] = {&(Update){sized, .global = SIZES(2)},
                               &(Update){deferred, 1, .args = &(Setting){1, 8, &words}}};
    REFUSE(CL_INVALID_ARG_SIZE, KHR(clUpdateMutableCommands)(buffer, 2, (cl_uint[2]){0}, changes));
    EXPECT(INFO(KHR(clGetMutableCommandInfo), sized, size_t, DISPATCH_GLOBAL_SIZE) == 0);
    EXPECT(INFO(KHR(clGetMutableCommandInfo), sized, cl_kernel, DISPATCH_KERNEL) == kernel);

    cl_event gate = CREATE(clCreateUserEvent, cl.context);
    CHECK(KHR(clEnqueueCommandBuffer)(0, NULL, buffer, 1, &gate, NULL));
    CHECK(update(buffer, (Update){deferred, 1, .args = &two, .offset = SIZES(1)}));
    CHECK(update(buffer, (Update){sized, .global = SIZES(1)}));
    CHECK(KHR(clEnqueueCommandBuffer)(0, NULL, buffer, NO_EVENTS));
    CHECK(KHR(clReleaseCommandBuffer)(buffer));
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    cl_uint got[8];
    read_buffer(cl, words, sizeof got, got);
    EXPECT(memcmp(got, (cl_uint[]){1, 33, 2, 0, 0, 0, 9, 0}, sizeof got) == 0);
    CHECK(clReleaseEvent(gate) | clReleaseMemObject(words) | clReleaseKernel(kernel));
}

// Code may be specialized on the loop's bound, and on the two buffers being apart.
static void update_what_code_assumes(int variant) {
    enum { ITEMS = 4096 };
    if (variant) {
        setenv("FERROCL_TIER", "optimized", 1);
        setenv("FERROCL_SPECIALIZE", "all", 1);
    }
    Cl cl = shared_cl();
    cl_kernel kernel = kernel_from(cl,
                                   "kernel void k(global uint *a, global uint *b, uint n) {\n"
                                   "  uint i = get_global_id(0);\n"
                                   "  a[i] = b[i] = 1;\n"
                                   "  for (uint j = 0; j < n; j++) a[i] += b[i];\n}\n",
                                   "k");
    cl_mem a = zeroed_buffer(cl, ITEMS * 4), b = zeroed_buffer(cl, ITEMS * 4);
    CommandBuffer buffer = new_command_buffer(1, &cl.queue, FLAG_MUTABLE);
    MutableCommand command;
    CHECK(clSetKernelArg(kernel, 0, sizeof a, &a) | clSetKernelArg(kernel, 1, sizeof b, &b));
    CHECK(clSetKernelArg(kernel, 2, 4, &(int){10}));
    CHECK(KHR(clCommandNDRangeKernel)(buffer, NULL, NULL, kernel, 1, NULL, SIZES(ITEMS), NULL, 0,
                                      NULL, NULL, &command));
    CHECK(KHR(clFinalizeCommandBuffer)(buffer));
    for (int round = 0; round < 2000; round++) {
        replay(buffer);
        EXPECT(word_at(cl, a, round) == 11);
    }
    CHECK(update(buffer, (Update){command, 1, .args = &(Setting){2, 4, &(int){12}}}));
    replay(buffer);
    EXPECT(word_at(cl, a, ITEMS - 1) == 13);
    CHECK(update(buffer, (Update){command, 1, .args = &(Setting){1, sizeof a, &a}}));
    replay(buffer);
    EXPECT(word_at(cl, a, ITEMS - 1) == 1 << 12);
}

SCENARIO(command_buffer_updates_leave_specialized_code) {
    run_variants(update_what_code_assumes, 2);
}

SCENARIO(api_command_buffer_spans_sub_devices_and_is_remapped) {
    Cl root = shared_cl();
    cl_device_id parts[2] = {root.device, root.device};
    cl_device_partition_property counts[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1, 1, 0, 0};
    if (DEVICE_INFO(root, cl_uint, CL_DEVICE_MAX_COMPUTE_UNITS) > 1)
        CHECK(clCreateSubDevices(root.device, counts, 2, parts, NULL));
    cl_context context = CREATE(clCreateContext, NULL, 2, parts, NULL, NULL);
    cl_command_queue queues[3];
    for (int i = 0; i < 3; i++)
        queues[i] =
            queue_with((Cl){parts[i % 2], context, NULL}, i < 2 ? CL_QUEUE_PROFILING_ENABLE : 0);
    Cl cl = {parts[0], context, queues[0]};
    cl_program program = CREATE(clCreateProgramWithSource, context, 1, &(const char *){MIX}, NULL);
    CHECK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    cl_kernel kernel = CREATE(clCreateKernel, program, "mix");
    cl_mem word = zeroed_buffer(cl, 4);

    CommandBuffer buffer = new_command_buffer(2, queues, FLAG_MUTABLE);
    MutableCommand last, copied;
    SyncPoint point = 0;
    for (cl_uint n = 1; n <= 4; n++)
        last = record_mix(buffer, queues[n % 2], kernel, word, n, 1, n > 1, &(SyncPoint){point},
                          &point);
    CHECK(KHR(clFinalizeCommandBuffer)(buffer));
    cl_event event;
    CHECK(KHR(clEnqueueCommandBuffer)(0, NULL, buffer, 0, NULL, &event));
    CHECK(clFinish(queues[1]));
    EXPECT(event_status(event) == CL_COMPLETE && word_at(cl, word, 0) == 31810);
    EXPECT(!INFO(clGetEventInfo, event, cl_command_queue, CL_EVENT_COMMAND_QUEUE));
    for (cl_ulong name = CL_PROFILING_COMMAND_QUEUED, before = 1; name <= CL_PROFILING_COMMAND_END;
         name++) {
        cl_ulong time = INFO(clGetEventProfilingInfo, event, cl_ulong, name);
        EXPECT(time >= before);
        before = time;
    }
    CHECK(clReleaseEvent(event));
    cl_command_queue swapped[] = {queues[1], queues[2]};
    if (parts[0] != parts[1])
        REFUSE(CL_INVALID_DEVICE, KHR(clEnqueueCommandBuffer)(2, swapped, buffer, NO_EVENTS));
    REFUSE_CREATE(CL_INVALID_VALUE, KHR(clRemapCommandBuffer), buffer, CL_FALSE, 1, swapped, 0,
                  NULL, NULL);

    // Onto both queues swapped, and automatically onto one. Neither changes the original.
    for (cl_uint count = 2; count >= 1; count--) {
        CommandBuffer copy = CREATE(KHR(clRemapCommandBuffer), buffer, count == 1, count, swapped,
                                    1, &last, &copied);
        EXPECT(INFO(KHR(clGetMutableCommandInfo), copied, cl_command_queue, DISPATCH_QUEUE) ==
               queues[1]);
        REFUSE(INVALID_MUTABLE_COMMAND, update(buffer, (Update){.command = copied}));
        CHECK(update(copy, (Update){copied, 1, .args = &(Setting){1, 4, &(int){5}}}));
        CHECK(clEnqueueFillBuffer(queues[1], word, "", 1, 0, 4, NO_EVENTS));
        CHECK(clFinish(queues[1]));
        CHECK(KHR(clEnqueueCommandBuffer)(0, NULL, copy, 0, NULL, &event));
        CHECK(clWaitForEvents(1, &event));
        EXPECT(word_at(cl, word, 0) == 31811);
        cl_int timed = clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, 0, NULL, NULL);
        EXPECT(timed == (count == 1 ? CL_SUCCESS : CL_PROFILING_INFO_NOT_AVAILABLE));
        CHECK(clReleaseEvent(event) | KHR(clReleaseCommandBuffer)(copy));
    }
    CHECK(KHR(clReleaseCommandBuffer)(buffer) | clReleaseMemObject(word));
    CHECK(clReleaseKernel(kernel) | clReleaseProgram(program) | clReleaseContext(context));
    for (int i = 0; i < 3; i++)
        CHECK(clReleaseCommandQueue(queues[i]));
    CHECK(clReleaseDevice(parts[0]) | clReleaseDevice(parts[1]));
}

enum { LANES = 4, STEPS = 40, LARGE_ITEMS = 1 << 18 };

// Each lane is a buffer whose launches must run in the order of their recording. A launch names
// the one before it only where its queue or a barrier does not see to that.
static void check_random_recording(Cl cl, cl_kernel kernel, const cl_command_queue *queues,
                                   const cl_mem *lanes, unsigned seed) {
    step("seed %u", seed);
    cl_uint count = 1 + rand_r(&seed) % 3, first = rand_r(&seed) % 2;
    CommandBuffer buffer = new_command_buffer(count, queues + first, 0);
    struct {
        SyncPoint point;
        int queue; // Negative where nothing needs naming.
    } latest[LANES] = {0};
    int lane_of[STEPS];
    for (int lane = 0; lane < LANES; lane++) {
        latest[lane].queue = -1;
        CHECK(clEnqueueFillBuffer(cl.queue, lanes[lane], "", 1, 0, 4, NO_EVENTS));
    }
    CHECK(clFinish(cl.queue));
    for (int n = 0; n < STEPS; n++) {
        int queue = first + rand_r(&seed) % count, lane = lane_of[n] = rand_r(&seed) % LANES;
        int action = rand_r(&seed) % 16;
        bool is_pending = latest[lane].queue >= 0;
        if (action < 2) {
            bool is_full = action == 0 || !is_pending;
            CHECK(KHR(clCommandBarrierWithWaitList)(buffer, queues[queue], NULL, !is_full,
                                                    is_full ? NULL : &latest[lane].point, NULL,
                                                    NULL));
            for (int other = 0; other < LANES; other++)
                if (is_full || other == lane)
                    latest[other].queue = -1;
        }
        bool is_implied = latest[lane].queue < 0 || (latest[lane].queue == queue && queue % 2 == 0);
        record_mix(buffer, queues[queue], kernel, lanes[lane], n, action > 13 ? LARGE_ITEMS : 1,
                   !is_implied, &(SyncPoint){latest[lane].point}, &latest[lane].point);
        latest[lane].queue = queue;
    }
    CHECK(KHR(clFinalizeCommandBuffer)(buffer));
    cl_uint model[LANES] = {0};
    for (int round = 0; round < 3; round++) {
        replay(buffer);
        for (int n = 0; n < STEPS; n++)
            model[lane_of[n]] = model[lane_of[n]] * 31 + n;
    }
    for (int lane = 0; lane < LANES; lane++)
        EXPECT(word_at(cl, lanes[lane], 0) == model[lane]);
    CHECK(KHR(clReleaseCommandBuffer)(buffer));
}

// FERROCL_TEST_GRAPHS sets how many.
SCENARIO(api_random_recordings) {
    Cl cl = shared_cl();
    cl_kernel kernel = kernel_from(cl, MIX, "mix");
    cl_command_queue queues[4];
    cl_mem lanes[LANES];
    for (int i = 0; i < 4; i++) {
        queues[i] = queue_with(cl, i % 2 * CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
        lanes[i] = zeroed_buffer(cl, LARGE_ITEMS * 4);
    }
    const char *count = getenv("FERROCL_TEST_GRAPHS");
    for (int seed = 0; seed < (count ? atoi(count) : 40); seed++)
        check_random_recording(cl, kernel, queues, lanes, seed);
    for (int i = 0; i < 4; i++)
        CHECK(clReleaseCommandQueue(queues[i]) | clReleaseMemObject(lanes[i]));
    CHECK(clReleaseKernel(kernel));
}

static void *enqueue_often(void *buffer) {
    clEnqueueCommandBuffer_t *submit = KHR(clEnqueueCommandBuffer);
    for (int i = 0; i < 2000; i++)
        CHECK(submit(0, NULL, buffer, NO_EVENTS));
    return NULL;
}

SCENARIO(command_buffers_on_two_queues_in_opposite_orders_do_not_deadlock) {
    Cl cl = shared_cl();
    cl_kernel kernel = kernel_from(cl, MIX, "mix");
    cl_mem word = zeroed_buffer(cl, 4);
    cl_command_queue queues[] = {cl.queue, queue_with(cl, 0), cl.queue};
    pthread_t threads[2];
    for (int i = 0; i < 2; i++) {
        CommandBuffer buffer = new_command_buffer(2, queues + i, 0);
        record_mix(buffer, queues[i], kernel, word, 1, 1, 0, NULL, NULL);
        CHECK(KHR(clFinalizeCommandBuffer)(buffer));
        EXPECT(pthread_create(&threads[i], NULL, enqueue_often, buffer) == 0);
    }
    cl_uint model = 0;
    for (int i = 0; i < 4000; i++)
        model = model * 31 + 1;
    pthread_join(threads[0], NULL), pthread_join(threads[1], NULL);
    EXPECT(word_at(cl, word, 0) == model);
}

SCENARIO(api_command_buffer_replays_a_kernel_that_enqueues) {
    Cl cl = shared_cl();
    cl_bitfield capabilities = DEVICE_INFO(cl, cl_bitfield, 0x12A9), device_side_enqueue = 2;
    EXPECT(capabilities & device_side_enqueue);
    cl_queue_properties on_device[] = {
        CL_QUEUE_PROPERTIES,
        CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
    cl_command_queue children =
        CREATE(clCreateCommandQueueWithProperties, cl.context, cl.device, on_device);
    const char *source = "kernel void mix(global uint *p, uint n) {\n"
                         "  enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL,\n"
                         "                 ndrange_1D(1), ^{ *p = *p * 31 + n; });\n}\n";
    cl_program program = build(cl, source, "-cl-std=CL3.0");
    cl_kernel kernel = CREATE(clCreateKernel, program, "mix");
    cl_mem word = zeroed_buffer(cl, 4);
    CommandBuffer buffer = new_command_buffer(1, &cl.queue, 0);
    record_mix(buffer, NULL, kernel, word, 1, 1, 0, NULL, NULL);
    record_mix(buffer, NULL, kernel, word, 2, 1, 0, NULL, NULL);
    CHECK(KHR(clFinalizeCommandBuffer)(buffer));
    replay(buffer), replay(buffer);
    EXPECT(word_at(cl, word, 0) == ((1 * 31 + 2) * 31 + 1) * 31 + 2);
    CHECK(KHR(clReleaseCommandBuffer)(buffer) | clReleaseKernel(kernel));
    CHECK(clReleaseCommandQueue(children) | clReleaseProgram(program) | clReleaseMemObject(word));
}
