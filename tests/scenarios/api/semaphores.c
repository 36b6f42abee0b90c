// Binary semaphores.
#include "extensions.h"

static cl_event signal_after(cl_command_queue queue, Semaphore semaphore, cl_event earlier) {
    cl_event event;
    CHECK(KHR(clEnqueueSignalSemaphores)(queue, 1, &semaphore, NULL, !!earlier,
                                         earlier ? &earlier : NULL, &event));
    return event;
}

static cl_event wait_for(cl_command_queue queue, cl_uint count, const Semaphore *semaphores) {
    cl_event event;
    CHECK(KHR(clEnqueueWaitSemaphores)(queue, count, semaphores, NULL, 0, NULL, &event));
    return event;
}

static cl_int finish(cl_event event) {
    cl_int status = clWaitForEvents(1, &event);
    CHECK(clReleaseEvent(event));
    return status;
}

static cl_ulong payload(Semaphore semaphore) {
    return INFO(KHR(clGetSemaphoreInfo), semaphore, cl_ulong, SEMAPHORE_PAYLOAD);
}

SCENARIO(api_semaphore_is_signalled_until_a_wait_takes_that) {
    Cl cl = shared_cl();
    cl_command_queue other = queue_with(cl, 0);
    Semaphore both[] = {new_semaphore(cl.context), new_semaphore(cl.context)};
    for (int round = 0; round < 3; round++) {
        cl_event gate = CREATE(clCreateUserEvent, cl.context);
        cl_event signal = signal_after(cl.queue, both[0], gate);
        EXPECT(payload(both[0]) == 0);
        CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
        CHECK(finish(signal) | finish(gate));
        // This wait comes before the second semaphore's signal.
        cl_event wait = wait_for(other, 2, both);
        sleep_ms(5);
        EXPECT(event_status(wait) == CL_QUEUED && payload(both[0]) == 1 && payload(both[1]) == 0);
        CHECK(finish(signal_after(cl.queue, both[1], NULL)));
        CHECK(finish(wait));
        EXPECT(payload(both[0]) == 0 && payload(both[1]) == 0);
    }
    CHECK(KHR(clReleaseSemaphore)(both[0]) | KHR(clReleaseSemaphore)(both[1]));
    CHECK(clReleaseCommandQueue(other));
}

SCENARIO(api_semaphore_wait_fails_when_no_signal_can_come) {
    Cl cl = shared_cl();
    Semaphore semaphore = new_semaphore(cl.context);
    cl_event gate = CREATE(clCreateUserEvent, cl.context);
    cl_event signal = signal_after(cl.queue, semaphore, gate);
    CHECK(clSetUserEventStatus(gate, -5));
    EXPECT(finish(signal) && payload(semaphore) == 0 && finish(wait_for(cl.queue, 1, &semaphore)));
    REFUSE(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
           KHR(clEnqueueSignalSemaphores)(cl.queue, 1, &semaphore, NULL, 1, &gate, NULL));

    // A release does not take away a signal that is enqueued.
    CHECK(clReleaseEvent(signal_after(cl.queue, semaphore, NULL)));
    cl_event served = wait_for(cl.queue, 1, &semaphore), left = wait_for(cl.queue, 1, &semaphore);
    CHECK(KHR(clReleaseSemaphore)(semaphore) | clReleaseEvent(gate));
    CHECK(finish(served));
    REFUSE(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, finish(left));
}

SCENARIO(api_semaphore_refuses_misuse) {
    Cl cl = shared_cl(), other = open_cl();
    clCreateSemaphoreWithProperties_t *create = KHR(clCreateSemaphoreWithProperties);
    clEnqueueWaitSemaphores_t *wait = KHR(clEnqueueWaitSemaphores);
    cl_properties device = (cl_properties)cl.device;
#define LISTING(...) ((cl_properties[]){SEMAPHORE_DEVICES, __VA_ARGS__, 0, SEMAPHORE_TYPE, 1, 0})
    REFUSE_CREATE(CL_INVALID_VALUE, create, cl.context, NULL);
    REFUSE_CREATE(CL_INVALID_PROPERTY, create, cl.context,
                  ((cl_properties[]){SEMAPHORE_TYPE, 2, 0}));
    REFUSE_CREATE(CL_INVALID_DEVICE, create, cl.context, LISTING(device, device));
    REFUSE_CREATE(CL_INVALID_DEVICE, create, cl.context, LISTING(8));
    Semaphore semaphore = CREATE(create, cl.context, LISTING(device));
    EXPECT(INFO(KHR(clGetSemaphoreInfo), semaphore, cl_device_id, SEMAPHORE_DEVICES) == cl.device);
    REFUSE(CL_INVALID_VALUE, wait(cl.queue, 0, &semaphore, NULL, NO_EVENTS));
    REFUSE(INVALID_SEMAPHORE, wait(cl.queue, 2, (Semaphore[]){semaphore, NULL}, NULL, NO_EVENTS));
    REFUSE(CL_INVALID_CONTEXT, wait(other.queue, 1, &semaphore, NULL, NO_EVENTS));
    // No refused wait has taken this signal.
    CHECK(finish(signal_after(cl.queue, semaphore, NULL)));
    EXPECT(payload(semaphore) == 1);
    CHECK(KHR(clReleaseSemaphore)(semaphore));
    close_cl(other);
}
