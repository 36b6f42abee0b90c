// Pipe objects. tests/python/device_side has what kernels do with them.
#include "scenario.h"

SCENARIO(api_pipe_describes_itself) {
    Cl cl = shared_cl();
    EXPECT(DEVICE_INFO(cl, cl_bool, CL_DEVICE_PIPE_SUPPORT));
    cl_mem pipe = CREATE(clCreatePipe, cl.context, 0, 12, 100, NULL);
    EXPECT(INFO(clGetPipeInfo, pipe, cl_uint, CL_PIPE_PACKET_SIZE) == 12);
    EXPECT(INFO(clGetPipeInfo, pipe, cl_uint, CL_PIPE_MAX_PACKETS) == 100);
    EXPECT(INFO(clGetMemObjectInfo, pipe, cl_mem_object_type, CL_MEM_TYPE) == CL_MEM_OBJECT_PIPE);
    EXPECT(INFO(clGetMemObjectInfo, pipe, cl_mem_flags, CL_MEM_FLAGS) ==
           (CL_MEM_READ_WRITE | CL_MEM_HOST_NO_ACCESS));
    size_t size = 1;
    CHECK(clGetPipeInfo(pipe, CL_PIPE_PROPERTIES, 0, NULL, &size));
    EXPECT(size == 0);
    CHECK(clReleaseMemObject(pipe));
}

SCENARIO(api_pipe_refuses_misuse) {
    Cl cl = shared_cl();
    cl_uint most = DEVICE_INFO(cl, cl_uint, CL_DEVICE_PIPE_MAX_PACKET_SIZE);
    REFUSE_CREATE(CL_INVALID_VALUE, clCreatePipe, cl.context, CL_MEM_READ_ONLY, 4, 4, NULL);
    REFUSE_CREATE(CL_INVALID_VALUE, clCreatePipe, cl.context, 0, 4, 4, (cl_pipe_properties[]){0});
    REFUSE_CREATE(CL_INVALID_PIPE_SIZE, clCreatePipe, cl.context, 0, 0, 4, NULL);
    REFUSE_CREATE(CL_INVALID_PIPE_SIZE, clCreatePipe, cl.context, 0, most + 1, 4, NULL);
    REFUSE_CREATE(CL_INVALID_PIPE_SIZE, clCreatePipe, cl.context, 0, 4, 0, NULL);
    REFUSE_CREATE(CL_MEM_OBJECT_ALLOCATION_FAILURE, clCreatePipe, cl.context, 0, 1, ~0u, NULL);
    REFUSE_CREATE(CL_MEM_OBJECT_ALLOCATION_FAILURE, clCreatePipe, cl.context, 0, most, 1 << 30, NULL);

    cl_mem pipe = CREATE(clCreatePipe, cl.context, CL_MEM_READ_WRITE, 4, 4, NULL);
    cl_mem buffer = zeroed_buffer(cl, 4);
    cl_uint word;
    REFUSE(CL_INVALID_MEM_OBJECT, clGetPipeInfo(buffer, CL_PIPE_PACKET_SIZE, 0, NULL, NULL));
    REFUSE(CL_INVALID_MEM_OBJECT, clEnqueueReadBuffer(cl.queue, pipe, 1, 0, 4, &word, NO_EVENTS));
    REFUSE(CL_INVALID_MEM_OBJECT, clEnqueueCopyBuffer(cl.queue, buffer, pipe, 0, 0, 4, NO_EVENTS));
    cl_image_desc line = {CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = 1, .buffer = pipe};
    REFUSE_CREATE(CL_INVALID_IMAGE_DESCRIPTOR, clCreateImage, cl.context, 0,
                  (&(cl_image_format){CL_R, CL_FLOAT}), &line, NULL);

    cl_program program =
        build(cl, "kernel void k(global int *b, write_only pipe int p) {}", "-cl-std=CL3.0");
    cl_kernel kernel = kernel_on(program, "k", buffer);
    REFUSE(CL_INVALID_MEM_OBJECT, clSetKernelArg(kernel, 0, sizeof pipe, &pipe));
    REFUSE(CL_INVALID_MEM_OBJECT, clSetKernelArg(kernel, 1, sizeof buffer, &buffer));
    REFUSE(CL_INVALID_MEM_OBJECT, clSetKernelArg(kernel, 1, sizeof pipe, NULL));
    CHECK(clSetKernelArg(kernel, 1, sizeof pipe, &pipe));
    cl_kernel_arg_type_qualifier qualifier;
    CHECK(clGetKernelArgInfo(kernel, 1, CL_KERNEL_ARG_TYPE_QUALIFIER, 8, &qualifier, NULL));
    CHECK(clGetKernelArgInfo(kernel, 1, CL_KERNEL_ARG_ACCESS_QUALIFIER, 4, &word, NULL));
    EXPECT(qualifier == CL_KERNEL_ARG_TYPE_PIPE && word == CL_KERNEL_ARG_ACCESS_WRITE_ONLY);
    CHECK(clReleaseKernel(kernel) | clReleaseProgram(program));
    CHECK(clReleaseMemObject(pipe) | clReleaseMemObject(buffer));
}
