/* Device-side queues and events. The driver does all the work: see `ferrocl_abi::enqueue`. */
#include "opaque.h"
#include "overloads.h"
#include "primitives.h"
#include "range.h"

enum Operation {
    KERNEL,
    MARKER,
    DEFAULT_QUEUE,
    CREATE_USER_EVENT,
    IS_VALID_EVENT,
    RETAIN_EVENT,
    RELEASE_EVENT,
    SET_USER_EVENT_STATUS,
    CAPTURE_PROFILE,
};

typedef struct {
    uint operation;
    int number;
    ulong handle;
    const Range *range;
    void *data;
    const ulong *local_sizes;
    const DeviceEvent *wait_list;
    uint wait_count;
    uint wants_event;
} Request;

HELPER long ask(Request request) { return __ferrocl_device_request(&request); }

HELPER int submit(Request request, uint wait_count, const DeviceEvent *wait_list,
                  DeviceEvent *event) {
    request.wait_count = wait_count;
    request.wait_list = wait_list;
    request.wants_event = event != 0;
    long answer = ask(request);
    if (answer < 0) return answer;
    if (event) *event = (DeviceEvent)answer;
    return 0;
}

/* `compiler/src/front/blocks.rs` turns each form of `enqueue_kernel` into this one. */
int __ferrocl_enqueue_block(Queue queue, const Range *range, uint wait_count,
                            const DeviceEvent *wait_list, DeviceEvent *event, uint block,
                            void *literal, const ulong *local_sizes) {
    Request request = {KERNEL, block, (ulong)queue, range, literal, local_sizes};
    return submit(request, wait_count, wait_list, event);
}

/* It turns each query of a block into this. */
uint __ferrocl_query_block(uint operation, uint block, const Range *range, uint sub_groups) {
    return ask((Request){operation, block, sub_groups, range});
}

BUILTIN int enqueue_marker(Queue queue, uint wait_count, const DeviceEvent *wait_list,
                           DeviceEvent *event) {
    return submit((Request){MARKER, 0, (ulong)queue}, wait_count, wait_list, event);
}

BUILTIN Queue get_default_queue(void) { return (Queue)ask((Request){DEFAULT_QUEUE}); }

BUILTIN DeviceEvent create_user_event(void) {
    return (DeviceEvent)ask((Request){CREATE_USER_EVENT});
}

BUILTIN bool is_valid_event(DeviceEvent event) {
    return ask((Request){IS_VALID_EVENT, 0, (ulong)event}) == 1;
}

BUILTIN void retain_event(DeviceEvent event) { ask((Request){RETAIN_EVENT, 0, (ulong)event}); }

BUILTIN void release_event(DeviceEvent event) { ask((Request){RELEASE_EVENT, 0, (ulong)event}); }

BUILTIN void set_user_event_status(DeviceEvent event, int status) {
    ask((Request){SET_USER_EVENT_STATUS, status, (ulong)event});
}

/* `name` has one value, `CLK_PROFILING_COMMAND_EXEC_TIME`. */
BUILTIN void capture_event_profiling_info(DeviceEvent event, int name, global void *times) {
    ask((Request){CAPTURE_PROFILE, 0, (ulong)event, .data = times});
}
