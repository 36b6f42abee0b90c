// Processes that are short of threads, stack or descriptors, and those that run for long.
#include "scenario.h"

#include <pthread.h>
#include <sys/resource.h>
#include <ucontext.h>

SCENARIO(queries_start_no_thread) {
    size_t resident = process_bytes("VmRSS:");
    Cl cl = shared_cl();
    for (cl_device_info name = CL_DEVICE_TYPE; name <= CL_DEVICE_PIPE_SUPPORT; name++)
        clGetDeviceInfo(cl.device, name, 0, NULL, &(size_t){0});
    EXPECT(count_entries("/proc/self/task") == 1);
    EXPECT(process_bytes("VmRSS:") < resident + 8 * MIB);
}

// There is no room for a worker's stack.
SCENARIO(no_threads_to_be_had) {
    Cl cl = shared_cl();
    cl_mem buffer = zeroed_buffer(cl, 4);
    limit_memory_growth(MIB);
    EXPECT(is_resource_error(clEnqueueFillBuffer(cl.queue, buffer, "x", 1, 0, 4, NO_EVENTS)));
    restore_memory_limit();
}

SCENARIO(no_descriptors_to_be_had) {
    struct rlimit usual;
    Cl cl = shared_cl();
    getrlimit(RLIMIT_NOFILE, &usual);
    for (rlim_t limit = 3; limit < 12; limit++) {
        step("%lu descriptors", limit);
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit, usual.rlim_max});
        cl_int status = try_trivial(cl, limit);
        EXPECT(!status || is_resource_error(status) || status == CL_BUILD_PROGRAM_FAILURE);
    }
    setrlimit(RLIMIT_NOFILE, &usual);
}

static cl_program ready_program;

static void *run_ready_program(void *) {
    for (int i = 0; i < 20; i++)
        CHECK(try_run_trivial(shared_cl(), ready_program, "k", 1));
    return NULL;
}

static void run_as_coroutine(void) {
    run_ready_program(NULL);
}

SCENARIO(waiter_with_little_or_unknown_stack) {
    ready_program = build(shared_cl(), trivial_source(1), "");
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 64 << 10);
    step("a small thread");
    EXPECT(pthread_create(&thread, &attributes, run_ready_program, NULL) == 0);
    pthread_join(thread, NULL);

    step("a coroutine");
    static ucontext_t caller, coroutine;
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = malloc(64 << 10), .ss_size = 64 << 10};
    coroutine.uc_link = &caller;
    makecontext(&coroutine, run_as_coroutine, 0);
    swapcontext(&caller, &coroutine);
}

SCENARIO(flat_over_a_million_launches) {
    enum { LAUNCHES = 1000000, WARM_UP = 100000 };
    Cl cl = shared_cl();
    cl_mem counter = zeroed_buffer(cl, 4);
    cl_kernel kernel =
        kernel_on(build(cl, "kernel void k(global uint *p) { atomic_inc(p); }", ""), "k", counter);
    cl_command_queue queues[] = {cl.queue, queue_with(cl, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)};
    size_t resident = 0;
    for (int i = 1; i <= LAUNCHES; i++) {
        cl_event event;
        enqueue(queues[i % 2], kernel, 1, &event);
        CHECK(clReleaseEvent(event));
        if (i % 1000 == 0)
            CHECK(clFinish(queues[0]) | clFinish(queues[1]));
        if (i == WARM_UP)
            resident = process_bytes("VmRSS:");
    }
    cl_uint count;
    read_buffer(cl, counter, sizeof count, &count);
    EXPECT(count == LAUNCHES);
    double grown = ((double)process_bytes("VmRSS:") - resident) / MIB;
    REQUIRE(grown < 4, "RSS %+.1f MiB", grown);
    note("RSS %+.1f MiB", grown);
}

// FERROCL_TEST_BUILDS sets how many. Each program is new to the cache.
SCENARIO(flat_over_many_builds) {
    const char *given = getenv("FERROCL_TEST_BUILDS");
    int builds = given ? atoi(given) : 100, files = 0;
    size_t resident = 0;
    for (int i = 0; i < builds; i++) {
        if (i == builds / 5)
            resident = process_bytes("VmRSS:"), files = count_entries("/proc/self/fd");
        CHECK(try_trivial(shared_cl(), i));
    }
    double grown = ((double)process_bytes("VmRSS:") - resident) / MIB;
    int leaked = leaked_descriptors(files);
    REQUIRE(grown < 4 && !leaked, "RSS %+.1f MiB, %d descriptors leaked", grown, leaked);
    note("RSS %+.1f MiB", grown);
}
