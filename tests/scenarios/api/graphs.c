// Random command graphs, built by several threads on shared queues, against a simple model.
//
// Every command that has work fills a buffer of its own or counts its runs. The model knows, from
// wait lists and the rules of queues alone, which commands precede it and whether it must fail.
#include "extensions.h"

#include <pthread.h>
#include <stdatomic.h>

enum { QUEUES = 4, THREADS = 3, NODES = 240, MAX_NEEDS = 3, LARGE = 1 << 20 };
typedef enum {
    CALL,
    SMALL_FILL,
    LARGE_FILL,
    MARKER,
    BARRIER,
    USER,
    REPLAY,
    SIGNAL,
    WAIT,
    KINDS
} Kind;

typedef struct {
    Kind kind;
    // A wait has its signal as a last need. A replay may have a second queue.
    int queue, other_queue, need_count, needs[MAX_NEEDS + 1];
    bool fails, is_set;
    cl_event event;
    cl_mem buffer;
    atomic_int runs;
} Node;

static struct {
    Cl cl;
    cl_command_queue queues[QUEUES];
    Node nodes[NODES];
    int count;
    Semaphore semaphore;
    int signal; // The node that no wait has taken yet, or -1.
    // Makes the order of nodes that of their enqueueing. Waits and flushes race freely.
    pthread_mutex_t lock;
} graph = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool is_in_order(int queue) {
    return queue % 2 == 0;
}

static bool must_follow_on(int queue, const Node *node, const Node *earlier) {
    bool waits_for_all = (node->kind == MARKER || node->kind == BARRIER) && !node->need_count;
    return (earlier->queue == queue || earlier->other_queue == queue) &&
           (is_in_order(queue) || earlier->kind == BARRIER || waits_for_all);
}

static bool must_follow(const Node *node, int earlier_index) {
    const Node *earlier = &graph.nodes[earlier_index];
    for (int i = 0; i < node->need_count; i++)
        if (node->needs[i] == earlier_index)
            return true;
    if (node->kind == USER || earlier->kind == USER)
        return false;
    return must_follow_on(node->queue, node, earlier) ||
           must_follow_on(node->other_queue, node, earlier);
}

static void require_predecessors_ended(const Node *node) {
    for (int i = 0; i < node - graph.nodes; i++)
        if (must_follow(node, i))
            EXPECT(event_status(graph.nodes[i].event) <= CL_COMPLETE);
}

static void run_node(void *pointer) {
    Node *node = pointer;
    require_predecessors_ended(node);
    node->runs++;
}

// Records a fill on one queue, and a copy of it to the buffer's last word on the other.
static void add_replay(Node *node, cl_uint count, const cl_event *needs, unsigned *seed) {
    node->other_queue = rand_r(seed) % QUEUES;
    node->buffer = zeroed_buffer(graph.cl, LARGE);
    cl_command_queue queues[] = {graph.queues[node->queue], graph.queues[node->other_queue]};
    CommandBuffer buffer = new_command_buffer(queues[0] == queues[1] ? 1 : 2, queues, 0);
    int value = node - graph.nodes + 1;
    size_t size = rand_r(seed) % 2 ? 4 : LARGE - 4;
    SyncPoint filled;
    CHECK(KHR(clCommandFillBuffer)(buffer, queues[0], NULL, node->buffer, &value, 4, 0, size, 0,
                                   NULL, &filled, NULL));
    CHECK(KHR(clCommandCopyBuffer)(buffer, queues[1], NULL, node->buffer, node->buffer, size - 4,
                                   LARGE - 4, 4, 1, &filled, NULL, NULL));
    CHECK(KHR(clFinalizeCommandBuffer)(buffer));
    CHECK(KHR(clEnqueueCommandBuffer)(0, NULL, buffer, count, needs, &node->event));
    CHECK(KHR(clReleaseCommandBuffer)(buffer));
}

// Signals and waits take turns. One is refused if an event in its list has failed by then.
static void add_semaphore_command(Node *node, cl_uint count, const cl_event *needs) {
    cl_command_queue queue = graph.queues[node->queue];
    node->kind = graph.signal < 0 ? SIGNAL : WAIT;
    __auto_type call =
        node->kind == SIGNAL ? KHR(clEnqueueSignalSemaphores) : KHR(clEnqueueWaitSemaphores);
    cl_int status = call(queue, 1, &graph.semaphore, NULL, count, needs, &node->event);
    if (status != CL_SUCCESS) {
        EXPECT(status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST && node->fails);
        node->kind = MARKER;
        CHECK(clEnqueueMarkerWithWaitList(queue, count, needs, &node->event));
    } else if (node->kind == SIGNAL) {
        graph.signal = node - graph.nodes;
    } else {
        node->needs[node->need_count++] = graph.signal;
        node->fails |= graph.nodes[graph.signal].fails;
        graph.signal = -1;
    }
}

static void add_node(unsigned *seed) {
    int index = graph.count++;
    Node *node = &graph.nodes[index];
    *node = (Node){.kind = rand_r(seed) % KINDS, .queue = rand_r(seed) % QUEUES};
    node->other_queue = node->queue;
    if (node->kind == USER) {
        node->event = CREATE(clCreateUserEvent, graph.cl.context);
        node->fails = rand_r(seed) % 8 == 0;
        return;
    }
    cl_event events[MAX_NEEDS];
    cl_uint count = node->need_count = index ? rand_r(seed) % (MAX_NEEDS + 1) : 0;
    for (cl_uint i = 0; i < count; i++) {
        node->needs[i] = index - 1 - rand_r(seed) % (index < 12 ? index : 12);
        events[i] = graph.nodes[node->needs[i]].event;
        node->fails |= graph.nodes[node->needs[i]].fails;
    }
    cl_command_queue queue = graph.queues[node->queue];
    const cl_event *needs = count ? events : NULL;
    if (node->kind == CALL) {
        node->event = enqueue_call(queue, run_node, node, count, needs);
    } else if (node->kind == REPLAY) {
        add_replay(node, count, needs, seed);
    } else if (node->kind == SIGNAL || node->kind == WAIT) {
        add_semaphore_command(node, count, needs);
    } else if (node->kind == MARKER) {
        CHECK(clEnqueueMarkerWithWaitList(queue, count, needs, &node->event));
    } else if (node->kind == BARRIER) {
        CHECK(clEnqueueBarrierWithWaitList(queue, count, needs, &node->event));
    } else {
        size_t size = node->kind == SMALL_FILL ? 4 : LARGE;
        node->buffer = zeroed_buffer(graph.cl, size);
        CHECK(clEnqueueFillBuffer(queue, node->buffer, &(int){index + 1}, 4, 0, size, count, needs,
                                  &node->event));
    }
}

static void set_user_events(int below) {
    for (Node *node = graph.nodes; node < graph.nodes + below; node++) {
        if (node->kind == USER && !node->is_set)
            CHECK(clSetUserEventStatus(node->event, node->fails ? -5 : CL_COMPLETE));
        node->is_set = true;
    }
}

static void require_outcome(const Node *node) {
    cl_int status = clWaitForEvents(1, &node->event);
    EXPECT(status == (node->fails ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : CL_SUCCESS));
    EXPECT(node->fails ? event_status(node->event) < 0 : event_status(node->event) == CL_COMPLETE);
    require_predecessors_ended(node);
}

static void *grow(void *argument) {
    unsigned seed = (size_t)argument;
    for (int i = 0; i < NODES / THREADS; i++) {
        pthread_mutex_lock(&graph.lock);
        add_node(&seed);
        // Half of the waits are for the newest node, which is the likeliest to be unfinished.
        int action = rand_r(&seed) % 12;
        int chosen = action % 2 ? graph.count - 1 : rand_r(&seed) % graph.count;
        if (action < 3)
            set_user_events(chosen + 1);
        pthread_mutex_unlock(&graph.lock);
        if (action < 2)
            require_outcome(&graph.nodes[chosen]);
        else if (action == 3)
            CHECK(clFlush(graph.queues[chosen % QUEUES]));
    }
    return NULL;
}

static void check_graph(unsigned seed) {
    step("seed %u", seed);
    graph.count = 0;
    graph.semaphore = new_semaphore(graph.cl.context);
    graph.signal = -1;
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        EXPECT(pthread_create(&threads[i], NULL, grow, (void *)(seed * THREADS + i)) == 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    set_user_events(NODES);
    for (int i = 0; i < QUEUES; i++)
        CHECK(clFinish(graph.queues[i]));

    for (int i = 0; i < NODES; i++) {
        Node *node = &graph.nodes[i];
        EXPECT(event_status(node->event) <= CL_COMPLETE);
        require_outcome(node);
        EXPECT(node->runs == (node->kind == CALL && !node->fails));
        if (node->buffer) {
            int last, offset = node->kind == SMALL_FILL ? 0 : LARGE - 4;
            CHECK(clEnqueueReadBuffer(graph.cl.queue, node->buffer, CL_TRUE, offset, 4, &last,
                                      NO_EVENTS));
            EXPECT(last == (node->fails ? 0 : i + 1));
            CHECK(clReleaseMemObject(node->buffer));
        }
    }
    for (int i = 0; i < NODES; i++)
        CHECK(clReleaseEvent(graph.nodes[i].event));
    CHECK(KHR(clReleaseSemaphore)(graph.semaphore));
}

// FERROCL_TEST_GRAPHS sets how many.
SCENARIO(api_random_command_graphs) {
    graph.cl = shared_cl();
    for (int i = 0; i < QUEUES; i++)
        graph.queues[i] =
            queue_with(graph.cl, is_in_order(i) ? 0 : CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    const char *count = getenv("FERROCL_TEST_GRAPHS");
    for (int seed = 0; seed < (count ? atoi(count) : 40); seed++)
        check_graph(seed);
    for (int i = 0; i < QUEUES; i++)
        CHECK(clReleaseCommandQueue(graph.queues[i]));
}

// Small commands without events may be run together. Each must still run once and in its place,
// and a failure in its neighbour's wait list must not reach it.
SCENARIO(api_random_streams_without_events) {
    Cl cl = shared_cl();
    const char *source = "kernel void k(global uint *out, uint n) { *out = *out * 31 + n; }";
    cl_program program = build(cl, source, "");
    cl_mem buffer = zeroed_buffer(cl, 4);
    cl_kernel kernel = kernel_on(program, "k", buffer);
    cl_event failed = CREATE(clCreateUserEvent, cl.context);
    CHECK(clSetUserEventStatus(failed, -5));
    cl_uint model = 0, got;
    for (unsigned round = 0, seed = 1; round < 40; round++) {
        // Half of the streams are held back until they are whole.
        cl_event gate = CREATE(clCreateUserEvent, cl.context);
        CHECK(clEnqueueMarkerWithWaitList(cl.queue, round % 2, round % 2 ? &gate : NULL, NULL));
        cl_uint seen[200], expected[200], reads = 0;
        for (cl_uint n = 0; n < COUNT(seen); n++) {
            int action = rand_r(&seed) % (8 + 4 * round);
            CHECK(clSetKernelArg(kernel, 1, sizeof n, &n));
            if (action == 0) {
                CHECK(clEnqueueTask(cl.queue, kernel, 1, &failed, NULL));
            } else if (action == 1) {
                CHECK(clFlush(cl.queue));
            } else if (action == 2) {
                expected[reads] = model;
                CHECK(clEnqueueReadBuffer(cl.queue, buffer, CL_FALSE, 0, 4, &seen[reads++],
                                          NO_EVENTS));
            } else {
                cl_event event;
                enqueue(cl.queue, kernel, 1, action == 3 ? &event : NULL);
                model = model * 31 + n;
                if (action == 3)
                    CHECK(clReleaseEvent(event));
            }
        }
        CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
        CHECK(clReleaseEvent(gate));
        read_buffer(cl, buffer, 4, &got);
        EXPECT(got == model && memcmp(seen, expected, reads * sizeof got) == 0);
    }
    CHECK(clReleaseEvent(failed));
    CHECK(clReleaseKernel(kernel));
    CHECK(clReleaseMemObject(buffer));
    CHECK(clReleaseProgram(program));
}
