// Device-side queues. tests/python/device_side has what kernels do with them.
#include "scenario.h"

#define ON_DEVICE (CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
#define WITH(...) cl.context, cl.device, ((cl_queue_properties[]){CL_QUEUE_PROPERTIES, __VA_ARGS__, 0})
#define DEFAULT_OF(queue) INFO(clGetCommandQueueInfo, queue, cl_command_queue, CL_QUEUE_DEVICE_DEFAULT)

SCENARIO(api_device_queue_has_one_default) {
    Cl cl = shared_cl();
    EXPECT(!DEFAULT_OF(cl.queue));
    cl_command_queue_properties as_default = ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;
    cl_command_queue first = CREATE(clCreateCommandQueueWithProperties, WITH(as_default));
    EXPECT(CREATE(clCreateCommandQueueWithProperties, WITH(as_default)) == first);
    EXPECT(INFO(clGetCommandQueueInfo, first, cl_uint, CL_QUEUE_REFERENCE_COUNT) == 2);
    EXPECT(INFO(clGetCommandQueueInfo, first, cl_bitfield, CL_QUEUE_PROPERTIES) == as_default);
    cl_command_queue second =
        CREATE(clCreateCommandQueueWithProperties, WITH(ON_DEVICE, CL_QUEUE_SIZE, 5000));
    EXPECT(INFO(clGetCommandQueueInfo, second, cl_uint, CL_QUEUE_SIZE) == 5000);
    EXPECT(DEFAULT_OF(second) == first);
    CHECK(clSetDefaultDeviceCommandQueue(cl.context, cl.device, second));
    EXPECT(DEFAULT_OF(cl.queue) == second);
    CHECK(clReleaseCommandQueue(second));
    EXPECT(!DEFAULT_OF(first));
    CHECK(clReleaseCommandQueue(first) | clReleaseCommandQueue(first));
}

SCENARIO(api_device_queue_refuses_misuse) {
    Cl cl = shared_cl();
    cl_uint most = DEVICE_INFO(cl, cl_uint, CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE);
    REFUSE_CREATE(CL_INVALID_VALUE, clCreateCommandQueue, cl.context, cl.device, ON_DEVICE);
    REFUSE_CREATE(CL_INVALID_VALUE, clCreateCommandQueueWithProperties, WITH(CL_QUEUE_ON_DEVICE));
    REFUSE_CREATE(CL_INVALID_VALUE, clCreateCommandQueueWithProperties,
                  WITH(CL_QUEUE_ON_DEVICE_DEFAULT));
    REFUSE_CREATE(CL_INVALID_VALUE, clCreateCommandQueueWithProperties,
                  WITH(ON_DEVICE, CL_QUEUE_SIZE, most + 1));

    cl_command_queue queue = CREATE(clCreateCommandQueueWithProperties, WITH(ON_DEVICE));
    REFUSE(CL_INVALID_COMMAND_QUEUE, clFinish(queue));
    REFUSE(CL_INVALID_COMMAND_QUEUE, clEnqueueMarkerWithWaitList(queue, NO_EVENTS));
    REFUSE(CL_INVALID_COMMAND_QUEUE, clSetDefaultDeviceCommandQueue(cl.context, cl.device, cl.queue));
    cl_program program = build(cl, "kernel void k(queue_t q) {}", "-cl-std=CL2.0");
    cl_kernel kernel = CREATE(clCreateKernel, program, "k");
    REFUSE(CL_INVALID_DEVICE_QUEUE, clSetKernelArg(kernel, 0, sizeof queue, &cl.queue));
    REFUSE(CL_INVALID_DEVICE_QUEUE, clSetKernelArg(kernel, 0, sizeof queue, NULL));
    CHECK(clSetKernelArg(kernel, 0, sizeof queue, &queue));
    CHECK(clReleaseKernel(kernel) | clReleaseProgram(program) | clReleaseCommandQueue(queue));

    cl_uint count = DEVICE_INFO(cl, cl_uint, CL_DEVICE_MAX_ON_DEVICE_QUEUES);
    cl_command_queue all[count];
    for (cl_uint n = 0; n < count; n++)
        all[n] = CREATE(clCreateCommandQueueWithProperties, WITH(ON_DEVICE));
    REFUSE_CREATE(CL_OUT_OF_RESOURCES, clCreateCommandQueueWithProperties, WITH(ON_DEVICE));
    for (cl_uint n = 0; n < count; n++) CHECK(clReleaseCommandQueue(all[n]));
}
