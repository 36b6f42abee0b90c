// Queues, events and object lifetimes under load.
#include "scenario.h"

#include <pthread.h>
#include <semaphore.h>

// Kernel `k` counts its launches in out[0]. Not atomic: overlapping launches lose counts.
static const char COUNTER[] = "kernel void k(global uint *out) { out[0]++; }";

// Kernel `k` is the trivial kernel with offset 1, slowed to about a millisecond per work-item.
static const char SLOW[] = KERNEL_HEAD "volatile uint spin = 0;\n"
                                       "while (spin < 1000000) spin++;\n"
                                       "out[i] = 3 * i + spin / 1000000;\n}\n";

static void require_count(Cl cl, cl_mem counter, cl_uint expected) {
    cl_uint count;
    read_buffer(cl, counter, sizeof count, &count);
    REQUIRE(count == expected, "%u launches took effect, not %u", count, expected);
}

enum { THREADS = 8 };
static pthread_barrier_t start_line;

static void on_all_threads(void *(*body)(void *)) {
    pthread_t threads[THREADS];
    pthread_barrier_init(&start_line, NULL, THREADS);
    for (size_t i = 0; i < THREADS; i++)
        REQUIRE(pthread_create(&threads[i], NULL, body, (void *)i) == 0, "no thread");
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void *open_and_close(void *) {
    pthread_barrier_wait(&start_line);
    close_cl(open_cl());
    return NULL;
}

// All threads make the process's first OpenCL call at once.
SCENARIO(concurrent_first_use) {
    on_all_threads(open_and_close);
}

// Half of the threads share one queue, and each source is built by two threads.
static void *build_and_launch(void *argument) {
    cl_uint id = (size_t)argument, offset = id / 2;
    Cl cl = id < THREADS / 2 ? shared_cl() : open_cl();
    pthread_barrier_wait(&start_line);
    cl_program program = build(cl, trivial_source(offset), "");
    for (int i = 0; i < 200; i++)
        CHECK(try_run_trivial(cl, program, "k", offset));
    CHECK(clReleaseProgram(program));
    return NULL;
}

SCENARIO(concurrent_builds) {
    shared_cl();
    on_all_threads(build_and_launch);
}

SCENARIO(many_enqueues) {
    enum { LAUNCHES = 200000 };
    Cl cl = shared_cl();
    cl_mem counter = zeroed_buffer(cl, sizeof(cl_uint));
    cl_kernel kernel = kernel_on(build(cl, COUNTER, ""), "k", counter);
    step("enqueueing");
    for (int i = 0; i < LAUNCHES; i++)
        enqueue(cl.queue, kernel, 1, NULL);
    step("finishing");
    require_count(cl, counter, LAUNCHES);
}

// Chains `length` commands behind a user event, then gives that event `gate_status`.
// The first, the last and every 1,000th command are kernels; the others are markers.
static void run_chain(int length, cl_int gate_status) {
    Cl cl = open_cl(); // A failed command may leave its context unusable.
    cl_uint *count = calloc(1, 4096);
    cl_mem counter = CREATE(clCreateBuffer, cl.context, CL_MEM_USE_HOST_PTR, 4096, count);
    cl_kernel kernel = kernel_on(build(cl, COUNTER, ""), "k", counter);
    cl_event gate = CREATE(clCreateUserEvent, cl.context), last = gate;
    cl_uint launches = 0;
    step("enqueueing");
    for (int i = 0; i < length; i++) {
        cl_event previous = last;
        size_t one = 1;
        if (i % 1000 == 0 || i == length - 1) {
            CHECK(
                clEnqueueNDRangeKernel(cl.queue, kernel, 1, NULL, &one, NULL, 1, &previous, &last));
            launches++;
        } else {
            CHECK(clEnqueueMarkerWithWaitList(cl.queue, 1, &previous, &last));
        }
        if (previous != gate)
            CHECK(clReleaseEvent(previous));
    }
    CHECK(clFlush(cl.queue));
    REQUIRE(event_status(last) > CL_COMPLETE, "the chain ended before its user event was set");

    step("setting the user event");
    CHECK(clSetUserEventStatus(gate, gate_status));
    step("waiting");
    cl_int waited = clWaitForEvents(1, &last);
    if (gate_status == CL_COMPLETE) {
        check_status(waited, "clWaitForEvents");
        require_count(cl, counter, launches);
    } else {
        REQUIRE(*count == 0, "%u kernels ran although the user event failed", *count);
        REQUIRE(waited == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "the wait gave %d", waited);
        REQUIRE(event_status(last) < 0, "the last command has status %d", event_status(last));
    }
    step("releasing");
    CHECK(clReleaseEvent(gate));
    CHECK(clReleaseEvent(last));
    close_cl(cl);
}

SCENARIO(long_event_chain) {
    run_chain(100000, CL_COMPLETE);
}

SCENARIO(failed_user_event) {
    run_chain(2, -1000);
}

SCENARIO(long_failed_event_chain) {
    run_chain(100000, -1000);
}

SCENARIO(release_in_flight) {
    enum { ROUNDS = 10, ITEMS = 64 };
    int in_flight = 0;
    for (int round = 0; round < ROUNDS; round++) {
        step("round %d", round);
        cl_uint out[ITEMS] = {0};
        Cl cl = open_cl();
        cl_program program = build(cl, SLOW, "");
        cl_mem first = zeroed_buffer(cl, sizeof out), second = zeroed_buffer(cl, sizeof out);
        cl_kernel kernel = kernel_on(program, "k", first);
        cl_event done;
        enqueue(cl.queue, kernel, ITEMS, NULL);
        CHECK(clEnqueueCopyBuffer(cl.queue, first, second, 0, 0, sizeof out, 0, NULL, NULL));
        CHECK(clEnqueueReadBuffer(cl.queue, second, CL_FALSE, 0, sizeof out, out, 0, NULL, &done));
        CHECK(clFlush(cl.queue));
        in_flight += event_status(done) > CL_COMPLETE;
        CHECK(clReleaseMemObject(first));
        CHECK(clReleaseMemObject(second));
        CHECK(clReleaseProgram(program));
        CHECK(clReleaseKernel(kernel));
        close_cl(cl);
        CHECK(clWaitForEvents(1, &done));
        CHECK(clReleaseEvent(done));
        for (cl_uint i = 0; i < ITEMS; i++)
            REQUIRE(out[i] == 3 * i + 1, "wrong result: out[%u] is %u", i, out[i]);
    }
    note("in flight in %d of %d rounds", in_flight, ROUNDS);
}

static struct {
    cl_command_queue queue;
    cl_kernel kernel;
    cl_mem spare;
    int hops_left;
    sem_t done;
} relay;

static void CL_CALLBACK on_destroyed(cl_mem, void *) {
    sem_post(&relay.done);
}

// Releases its own event and launches the next hop; the last hop releases other objects.
static void CL_CALLBACK hop(cl_event event, cl_int status, void *) {
    check_status(status, "a hop");
    if (event)
        CHECK(clReleaseEvent(event));
    if (relay.hops_left-- == 0) {
        CHECK(clReleaseKernel(relay.kernel));
        CHECK(clReleaseMemObject(relay.spare));
        return;
    }
    enqueue(relay.queue, relay.kernel, 1, &event);
    CHECK(clSetEventCallback(event, CL_COMPLETE, hop, NULL));
    CHECK(clFlush(relay.queue));
}

SCENARIO(reentrant_callbacks) {
    enum { HOPS = 2000 };
    Cl cl = shared_cl();
    cl_mem counter = zeroed_buffer(cl, sizeof(cl_uint));
    relay.queue = cl.queue;
    relay.kernel = kernel_on(build(cl, COUNTER, ""), "k", counter);
    relay.spare = zeroed_buffer(cl, 64);
    relay.hops_left = HOPS;
    sem_init(&relay.done, 0, 0);
    CHECK(clSetMemObjectDestructorCallback(relay.spare, on_destroyed, NULL));
    step("waiting for the callbacks");
    hop(NULL, CL_COMPLETE, NULL);
    while (sem_wait(&relay.done) != 0) {
    }
    require_count(cl, counter, HOPS);
}

// Creates a buffer and makes the driver commit memory to it.
static cl_int try_allocate(Cl cl, size_t size, cl_uint pattern, cl_mem *buffer) {
    cl_int status;
    cl_uint last = 0;
    *buffer = clCreateBuffer(cl.context, CL_MEM_READ_WRITE, size, NULL, &status);
    if (status == CL_SUCCESS)
        status = clEnqueueFillBuffer(cl.queue, *buffer, &pattern, 4, 0, size, 0, NULL, NULL);
    if (status == CL_SUCCESS)
        status = clEnqueueReadBuffer(cl.queue, *buffer, CL_TRUE, size - 4, 4, &last, 0, NULL, NULL);
    REQUIRE(status != CL_SUCCESS || last == pattern, "a buffer lost its contents with no error");
    return status;
}

SCENARIO(allocation_failure) {
    Cl cl = shared_cl();
    CHECK(try_trivial(cl, 1));
    limit_memory_growth(600 * MIB);
    cl_mem buffers[32];
    cl_int status = CL_SUCCESS;
    int count = 0;
    for (; status == CL_SUCCESS && count < COUNT(buffers); count++) {
        step("128 MiB buffer %d", count + 1);
        status = try_allocate(cl, 128 * MIB, count + 1, &buffers[count]);
    }
    REQUIRE(is_resource_error(status), "gave %d, not a resource error", status);
    REQUIRE(count > 1, "the first buffer was refused with 600 MiB to spare");
    note("error %d at buffer %d", status, count);

    step("allocating after releasing everything");
    for (int i = 0; i < count; i++)
        if (buffers[i])
            CHECK(clReleaseMemObject(buffers[i]));
    CHECK(clFinish(cl.queue));
    CHECK(try_allocate(cl, 128 * MIB, 1, &buffers[0]));
    restore_memory_limit();
}

SCENARIO(no_leaks_over_cycles) {
    enum { CYCLES = 300, WARM_UP = 50, ALLOWED_MIB = 8 };
    size_t resident = 0;
    int files = 0;
    for (int cycle = 0; cycle < CYCLES; cycle++) {
        step("cycle %d of %d", cycle + 1, CYCLES);
        if (cycle == WARM_UP) {
            resident = process_bytes("VmRSS:");
            files = count_entries("/proc/self/fd");
        }
        Cl cl = open_cl();
        CHECK(try_trivial(cl, 1));
        close_cl(cl);
    }
    double grown = ((double)process_bytes("VmRSS:") - resident) / MIB;
    int leaked = leaked_descriptors(files);
    REQUIRE(grown <= ALLOWED_MIB && !leaked, "RSS %+.1f MiB, %d descriptors leaked", grown, leaked);
    note("RSS %+.1f MiB", grown);
}

// Exits at various delays after queueing work: during the first launch, and in later ones.
static void exit_with_work_queued(int variant) {
    const int delay_ms = (int[]){0, 10, 50, 300}[variant];
    Cl cl = shared_cl();
    cl_kernel kernel = kernel_on(build(cl, SLOW, ""), "k", zeroed_buffer(cl, 16 * sizeof(cl_uint)));
    cl_event last;
    for (int i = 0; i < 300; i++)
        enqueue(cl.queue, kernel, 16, NULL);
    enqueue(cl.queue, kernel, 16, &last);
    CHECK(clFlush(cl.queue));
    sleep_ms(delay_ms);
    note("%s", event_status(last) > CL_COMPLETE ? "in flight" : "already complete");
    step("exit() %d ms after the flush", delay_ms);
    expect_exit();
    exit(0);
}

SCENARIO(exit_in_flight) {
    run_variants(exit_with_work_queued, 4);
}
