// Queues, events and callbacks.
#include "scenario.h"

#include <pthread.h>
#include <semaphore.h>

static void wait_for(void *semaphore) {
    while (sem_wait(semaphore) != 0) {
    }
}

static void post(void *semaphore) {
    sem_post(semaphore);
}

SCENARIO(api_small_commands_run_without_a_wait_or_a_flush) {
    Cl cl = shared_cl();
    volatile int host = 0;
    cl_mem buffer = CREATE(clCreateBuffer, cl.context, CL_MEM_USE_HOST_PTR, 4, (void *)&host);
    // The pauses find the workers spinning, watching and asleep.
    for (int pause = 1; pause <= 64; pause *= 2) {
        CHECK(clEnqueueFillBuffer(cl.queue, buffer, &pause, 4, 0, 4, NO_EVENTS));
        while (host != pause)
            sleep_ms(1);
        sleep_ms(pause - 1);
    }
    CHECK(clFinish(cl.queue) | clReleaseMemObject(buffer));
}

SCENARIO(api_out_of_order_commands_overlap) {
    Cl cl = shared_cl();
    cl_command_queue queue = queue_with(cl, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    sem_t handed_over;
    sem_init(&handed_over, 0, 0);
    cl_event first = enqueue_call(queue, wait_for, &handed_over, 0, NULL);
    cl_event second = enqueue_call(queue, post, &handed_over, 0, NULL);
    CHECK(clWaitForEvents(1, &second) | clFinish(queue));
    EXPECT(event_status(first) == CL_COMPLETE);
    CHECK(clReleaseEvent(first) | clReleaseEvent(second) | clReleaseCommandQueue(queue));
}

typedef struct {
    cl_int statuses[3];
    int count;
    pthread_mutex_t lock;
    sem_t heard;
} Listener;

static void CL_CALLBACK listen_to(cl_event, cl_int status, void *pointer) {
    Listener *listener = pointer;
    pthread_mutex_lock(&listener->lock);
    listener->statuses[listener->count++] = status;
    pthread_mutex_unlock(&listener->lock);
    post(&listener->heard);
}

SCENARIO(api_callbacks_fire_once_in_order_and_may_take_the_waiters_lock) {
    Cl cl = shared_cl();
    for (cl_int outcome = CL_COMPLETE; outcome >= -1; outcome--) {
        static Listener listener = {.lock = PTHREAD_MUTEX_INITIALIZER};
        listener.count = 0;
        sem_init(&listener.heard, 0, 0);
        cl_event gate = CREATE(clCreateUserEvent, cl.context), marker;
        CHECK(clEnqueueMarkerWithWaitList(cl.queue, 1, &gate, &marker));
        for (cl_int status = CL_COMPLETE; status <= CL_SUBMITTED; status++)
            CHECK(clSetEventCallback(marker, status, listen_to, &listener));
        REFUSE(CL_INVALID_VALUE, clSetEventCallback(marker, CL_QUEUED, listen_to, &listener));
        CHECK(clReleaseEvent(marker));
        pthread_mutex_lock(&listener.lock);
        CHECK(clSetUserEventStatus(gate, outcome) | clFinish(cl.queue));
        pthread_mutex_unlock(&listener.lock);
        for (int i = 0; i < 3; i++)
            wait_for(&listener.heard);
        cl_int *statuses = listener.statuses;
        if (outcome == CL_COMPLETE)
            EXPECT(memcmp(statuses, (cl_int[]){CL_SUBMITTED, CL_RUNNING, CL_COMPLETE}, 12) == 0);
        else
            EXPECT(statuses[1] < 0 && statuses[2] < 0);
        REFUSE(CL_INVALID_OPERATION, clSetUserEventStatus(gate, CL_COMPLETE));
        CHECK(clReleaseEvent(gate));
    }
}

SCENARIO(api_failed_and_abandoned_events_fail_only_their_dependents) {
    Cl cl = shared_cl();
    cl_mem buffer = zeroed_buffer(cl, 4);
    cl_event gate = CREATE(clCreateUserEvent, cl.context), write;
    int value = 1;
    CHECK(clEnqueueWriteBuffer(cl.queue, buffer, CL_FALSE, 0, 4, &value, 1, &gate, &write));
    REFUSE(CL_INVALID_VALUE, clSetUserEventStatus(gate, CL_RUNNING));
    REFUSE(CL_INVALID_EVENT, clSetUserEventStatus(write, CL_COMPLETE));
    CHECK(clReleaseEvent(gate));
    REFUSE(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
           clEnqueueReadBuffer(cl.queue, buffer, CL_TRUE, 0, 4, &value, 1, &write, NULL));
    EXPECT(value == 1 && event_status(write) < 0);
    read_buffer(cl, buffer, 4, &value);
    EXPECT(value == 0);
    CHECK(clReleaseEvent(write) | clReleaseMemObject(buffer));
}

static void read_timer(void *time) {
    CHECK(clGetHostTimer(shared_cl().device, time));
}

SCENARIO(api_profiling_uses_the_host_timer) {
    Cl cl = shared_cl();
    cl_command_queue queue = queue_with(cl, 0);
    cl_ulong before, during, after, device;
    cl_event unprofiled = enqueue_call(queue, read_timer, &before, 0, NULL);
    CHECK(clFinish(queue) | clSetCommandQueueProperty(queue, CL_QUEUE_PROFILING_ENABLE, 1, NULL));
    cl_event event = enqueue_call(queue, read_timer, &during, 0, NULL);
    CHECK(clFinish(queue));
    CHECK(clGetDeviceAndHostTimer(cl.device, &device, &after));
#define TIME(name) INFO(clGetEventProfilingInfo, event, cl_ulong, CL_PROFILING_COMMAND_##name)
    cl_ulong times[] = {before, TIME(QUEUED), TIME(SUBMIT),   TIME(START),
                        during, TIME(END),    TIME(COMPLETE), device};
    for (int i = 1; i < COUNT(times); i++)
        EXPECT(times[i - 1] <= times[i]);
    REFUSE(CL_PROFILING_INFO_NOT_AVAILABLE,
           clGetEventProfilingInfo(unprofiled, CL_PROFILING_COMMAND_END, 8, &after, NULL));
    CHECK(clReleaseEvent(unprofiled) | clReleaseEvent(event) | clReleaseCommandQueue(queue));
}

typedef struct {
    int addend;
    union {
        cl_mem buffer;
        int *data;
    };
} Addition;

static void CL_CALLBACK add(void *arguments) {
    Addition *addition = arguments;
    *addition->data += addition->addend;
}

SCENARIO(api_native_kernels_get_a_copy_with_addresses) {
    Cl cl = shared_cl();
    cl_mem buffer = zeroed_buffer(cl, 4);
    Addition addition = {5, {buffer}};
    const void *place = &addition.buffer, *outside = &addition + 1;
    CHECK(clEnqueueNativeKernel(cl.queue, add, &addition, sizeof addition, 1, &buffer, &place,
                                NO_EVENTS));
    REFUSE(CL_INVALID_VALUE, clEnqueueNativeKernel(cl.queue, add, &addition, sizeof addition, 1,
                                                   &buffer, &outside, NO_EVENTS));
    addition.addend = 0;
    read_buffer(cl, buffer, 4, &addition.addend);
    EXPECT(addition.addend == 5 && addition.buffer == buffer);
    CHECK(clReleaseMemObject(buffer));
}
