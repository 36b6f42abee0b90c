// Shared virtual memory, unified shared memory and device addresses.
#include "scenario.h"

#include <CL/cl_ext.h>
#include <stdint.h>

// Of cl_ext_buffer_device_address, which older headers lack.
enum { DEVICE_PRIVATE_ADDRESS = 0x5000, DEVICE_ADDRESS = 0x5001 };

static void *extension(Cl cl, const char *name) {
    cl_platform_id platform = DEVICE_INFO(cl, cl_platform_id, CL_DEVICE_PLATFORM);
    void *function = clGetExtensionFunctionAddressForPlatform(platform, name);
    REQUIRE(function, "no %s", name);
    return function;
}
#define EXTENSION(name) ((name##_fn)extension(cl, #name))

// Follows a pointer that is stored in memory.
static const char CHASE[] =
    "kernel void k(global ulong *p, int n) { *(global int *)p[0] += n; }";

static void chase(Cl cl, cl_kernel kernel) {
    CHECK(try_launch(cl, kernel, 1, 0));
}

static cl_kernel chaser(Cl cl) {
    cl_program program = build(cl, CHASE, "");
    cl_kernel kernel = CREATE(clCreateKernel, program, "k");
    CHECK(clSetKernelArg(kernel, 1, sizeof(int), &(int){1}) | clReleaseProgram(program));
    return kernel;
}

SCENARIO(api_svm) {
    Cl cl = shared_cl();
    EXPECT(!clSVMAlloc(cl.context, 0, 0, 0) && !clSVMAlloc(cl.context, 0, 8, 3));
    EXPECT(!clSVMAlloc(cl.context, CL_MEM_SVM_ATOMICS, 8, 0));
    void **shared = clSVMAlloc(cl.context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 64, 4096);
    EXPECT(shared && (uintptr_t)shared % 4096 == 0);
    int on_stack = 41, *pointer = &on_stack;
    CHECK(clEnqueueSVMMemFill(cl.queue, shared, &pointer, sizeof pointer, 32, NO_EVENTS));
    CHECK(clEnqueueSVMMemcpy(cl.queue, CL_FALSE, shared + 4, shared, 32, NO_EVENTS));
    REFUSE(CL_MEM_COPY_OVERLAP, clEnqueueSVMMemcpy(cl.queue, 0, shared + 1, shared, 9, NO_EVENTS));
    REFUSE(CL_INVALID_VALUE, clEnqueueSVMMemFill(cl.queue, shared, &pointer, 8, 72, NO_EVENTS));
    cl_kernel kernel = chaser(cl);
    CHECK(clSetKernelArgSVMPointer(kernel, 0, shared + 7));
    chase(cl, kernel);
    CHECK(clSetKernelArgSVMPointer(kernel, 0, &pointer));
    chase(cl, kernel);
    EXPECT(on_stack == 43);

    cl_mem buffer = CREATE(clCreateBuffer, cl.context, CL_MEM_USE_HOST_PTR, 64, shared);
    EXPECT(INFO(clGetMemObjectInfo, buffer, cl_bool, CL_MEM_USES_SVM_POINTER));
    REFUSE_CREATE(CL_INVALID_BUFFER_SIZE, clCreateBuffer, cl.context, CL_MEM_USE_HOST_PTR, 65,
                  shared);
    CHECK(clReleaseMemObject(buffer) | clReleaseKernel(kernel));
    CHECK(clEnqueueSVMFree(cl.queue, 1, (void *[]){shared}, NULL, NULL, NO_EVENTS));
    CHECK(clFinish(cl.queue));
}

SCENARIO(api_usm) {
    Cl cl = shared_cl();
    int *device = CREATE(EXTENSION(clDeviceMemAllocINTEL), cl.context, cl.device, NULL, 16, 0);
    int **host = CREATE(EXTENSION(clHostMemAllocINTEL), cl.context, NULL, 8, 0), result[4];
    REFUSE_CREATE(CL_INVALID_BUFFER_SIZE, EXTENSION(clSharedMemAllocINTEL), cl.context, NULL, NULL,
                  0, 0);
    void *base;
    cl_uint type;
    clGetMemAllocInfoINTEL_fn info = EXTENSION(clGetMemAllocInfoINTEL);
    CHECK(info(cl.context, device + 3, CL_MEM_ALLOC_BASE_PTR_INTEL, sizeof base, &base, NULL));
    CHECK(info(cl.context, device + 3, CL_MEM_ALLOC_TYPE_INTEL, sizeof type, &type, NULL));
    EXPECT(base == device && type == CL_MEM_TYPE_DEVICE_INTEL);
    CHECK(info(cl.context, device + 4, CL_MEM_ALLOC_TYPE_INTEL, sizeof type, &type, NULL));
    EXPECT(type == CL_MEM_TYPE_UNKNOWN_INTEL);

    *host = device + 2;
    cl_kernel kernel = chaser(cl);
    CHECK(EXTENSION(clSetKernelArgMemPointerINTEL)(kernel, 0, host));
    CHECK(EXTENSION(clEnqueueMemFillINTEL)(cl.queue, device, &(int){5}, 4, 16, NO_EVENTS));
    enqueue(cl.queue, kernel, 1, NULL);
    CHECK(EXTENSION(clEnqueueMemcpyINTEL)(cl.queue, CL_FALSE, result, device, 16, NO_EVENTS));
    REFUSE(CL_INVALID_VALUE, EXTENSION(clMemFreeINTEL)(cl.context, device + 1));
    CHECK(EXTENSION(clMemBlockingFreeINTEL)(cl.context, device));
    EXPECT(memcmp(result, (int[]){5, 5, 6, 5}, sizeof result) == 0);
    CHECK(EXTENSION(clMemFreeINTEL)(cl.context, host) | clReleaseKernel(kernel));
}

SCENARIO(api_device_address) {
    Cl cl = shared_cl();
    int value = 1;
    cl_mem_properties list[] = {DEVICE_PRIVATE_ADDRESS, CL_TRUE, 0};
    cl_mem target =
        CREATE(clCreateBufferWithProperties, cl.context, list, CL_MEM_COPY_HOST_PTR, 4, &value);
    cl_ulong address = INFO(clGetMemObjectInfo, target, cl_ulong, DEVICE_ADDRESS);
    cl_mem holder = CREATE(clCreateBuffer, cl.context, CL_MEM_COPY_HOST_PTR, 8, &address);
    REFUSE(CL_INVALID_OPERATION, clGetMemObjectInfo(holder, DEVICE_ADDRESS, 8, &address, NULL));
    cl_kernel kernel = chaser(cl);
    CHECK(clSetKernelArg(kernel, 0, sizeof holder, &holder));
    chase(cl, kernel);
    cl_int (*set_pointer)(cl_kernel, cl_uint, cl_ulong) =
        extension(cl, "clSetKernelArgDevicePointerEXT");
    REFUSE(CL_INVALID_ARG_INDEX, set_pointer(kernel, 1, address));
    read_buffer(cl, target, sizeof value, &value);
    EXPECT(value == 2);
    CHECK(clReleaseKernel(kernel) | clReleaseMemObject(target) | clReleaseMemObject(holder));
}
