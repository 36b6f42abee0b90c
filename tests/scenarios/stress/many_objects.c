// Far more queues and maps than programs usually have.
#include "scenario.h"

SCENARIO(thirty_thousand_queues) {
    enum { QUEUES = 30000 };
    static cl_command_queue queues[QUEUES];
    static cl_uint values[QUEUES];
    Cl cl = shared_cl();
    cl_mem buffer = zeroed_buffer(cl, sizeof values);
    for (cl_uint i = 0; i < QUEUES; i++) {
        queues[i] = queue_with(cl, i % 2 * CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
        CHECK(clEnqueueFillBuffer(queues[i], buffer, &i, 4, i * 4, 4, NO_EVENTS));
    }
    for (int i = QUEUES - 1; i >= 0; i--)
        CHECK(clFinish(queues[i]) | clReleaseCommandQueue(queues[i]));
    read_buffer(cl, buffer, sizeof values, values);
    for (cl_uint i = 0; i < QUEUES; i++)
        EXPECT(values[i] == i);
}

// Each address is mapped twice.
SCENARIO(a_hundred_thousand_open_maps) {
    enum { MAPS = 100000 };
    static void *maps[MAPS];
    Cl cl = shared_cl();
    cl_mem buffer = zeroed_buffer(cl, MAPS);
    for (int i = 0; i < MAPS; i++)
        maps[i] = CREATE(clEnqueueMapBuffer, cl.queue, buffer, CL_FALSE, CL_MAP_READ, i / 2, 1,
                         NO_EVENTS);
    for (cl_uint i = 0; i < MAPS; i++) {
        EXPECT(INFO(clGetMemObjectInfo, buffer, cl_uint, CL_MEM_MAP_COUNT) == MAPS - i);
        CHECK(clEnqueueUnmapMemObject(cl.queue, buffer, maps[i], NO_EVENTS));
    }
    REFUSE(CL_INVALID_VALUE, clEnqueueUnmapMemObject(cl.queue, buffer, maps[0], NO_EVENTS));
    CHECK(clFinish(cl.queue));
}
