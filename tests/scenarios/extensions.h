// Command buffers and semaphores at the revisions that the driver has. The system's headers may have
// older ones, with other parameters, so a file includes either this or <CL/cl_ext.h>.
#ifndef EXTENSIONS_H
#define EXTENSIONS_H

#include "scenario.h"

typedef struct CommandBuffer *CommandBuffer;
typedef struct MutableCommand *MutableCommand;
typedef struct Semaphore *Semaphore;
typedef cl_uint SyncPoint;

enum {
    INVALID_COMMAND_BUFFER = -1138,
    INVALID_SYNC_POINTS = -1139,
    INVALID_MUTABLE_COMMAND = -1141,
    INVALID_SEMAPHORE = -1142,

    BUFFER_FLAGS = 0x1293,
    BUFFER_NUM_QUEUES = 0x1295,
    BUFFER_STATE = 0x1297,
    BUFFER_ASSERTS = 0x12B7,
    COMMAND_COMMAND_BUFFER = 0x12A8,
    FLAG_MUTABLE = 2,
    STATE_RECORDING = 0,
    STATE_EXECUTABLE = 1,
    STATE_FINALIZED = 2,

    UPDATABLE_FIELDS = 0x12B1,
    FIELD_GLOBAL_SIZE = 2,
    DISPATCH_QUEUE = 0x12A0,
    DISPATCH_KERNEL = 0x12A3,
    DISPATCH_GLOBAL_SIZE = 0x12A6,

    SEMAPHORE_PAYLOAD = 0x203C,
    SEMAPHORE_TYPE = 0x203D,
    SEMAPHORE_DEVICES = 0x2053,
    SEMAPHORE_BINARY = 1,
};

typedef struct {
    cl_uint index;
    size_t size;
    const void *value;
} Setting;

typedef struct {
    MutableCommand command;
    cl_uint num_args, num_svm_args, num_exec_infos, work_dim;
    const Setting *args, *svm_args, *exec_infos;
    const size_t *offset, *global, *local;
} Update;

#define WAITS cl_uint, const cl_event *, cl_event *
#define QUERY cl_uint, size_t, void *, size_t *
#define RECORDS(name, ...)                                                                         \
    typedef cl_int name##_t(CommandBuffer, cl_command_queue, const cl_properties *,                \
                            __VA_ARGS__ __VA_OPT__(, ) cl_uint, const SyncPoint *, SyncPoint *,    \
                            MutableCommand *)
typedef const size_t *Sizes;

RECORDS(clCommandBarrierWithWaitList);
RECORDS(clCommandNDRangeKernel, cl_kernel, cl_uint, Sizes, Sizes, Sizes);
RECORDS(clCommandCopyBuffer, cl_mem, cl_mem, size_t, size_t, size_t);
RECORDS(clCommandCopyBufferRect, cl_mem, cl_mem, Sizes, Sizes, Sizes, size_t, size_t, size_t,
        size_t);
RECORDS(clCommandFillBuffer, cl_mem, const void *, size_t, size_t, size_t);
RECORDS(clCommandCopyImage, cl_mem, cl_mem, Sizes, Sizes, Sizes);
RECORDS(clCommandCopyImageToBuffer, cl_mem, cl_mem, Sizes, Sizes, size_t);
RECORDS(clCommandCopyBufferToImage, cl_mem, cl_mem, size_t, Sizes, Sizes);
RECORDS(clCommandFillImage, cl_mem, const void *, Sizes, Sizes);
RECORDS(clCommandSVMMemcpy, void *, const void *, size_t);
RECORDS(clCommandSVMMemFill, void *, const void *, size_t, size_t);
typedef CommandBuffer clCreateCommandBuffer_t(cl_uint, const cl_command_queue *,
                                              const cl_properties *, cl_int *);
typedef CommandBuffer clRemapCommandBuffer_t(CommandBuffer, cl_bool, cl_uint,
                                             const cl_command_queue *, cl_uint,
                                             const MutableCommand *, MutableCommand *, cl_int *);
typedef cl_int clFinalizeCommandBuffer_t(CommandBuffer), clReleaseCommandBuffer_t(CommandBuffer);
typedef cl_int clEnqueueCommandBuffer_t(cl_uint, const cl_command_queue *, CommandBuffer, WAITS);
typedef cl_int clUpdateMutableCommands_t(CommandBuffer, cl_uint, const cl_uint *, const Update **);
typedef cl_int clGetCommandBufferInfo_t(CommandBuffer, QUERY);
typedef cl_int clGetMutableCommandInfo_t(MutableCommand, QUERY);
typedef Semaphore clCreateSemaphoreWithProperties_t(cl_context, const cl_properties *, cl_int *);
typedef cl_int clEnqueueWaitSemaphores_t(cl_command_queue, cl_uint, const Semaphore *,
                                         const cl_ulong *, WAITS);
typedef clEnqueueWaitSemaphores_t clEnqueueSignalSemaphores_t;
typedef cl_int clGetSemaphoreInfo_t(Semaphore, QUERY), clReleaseSemaphore_t(Semaphore);

static inline void *extension_function(const char *name) {
    cl_platform_id platform = DEVICE_INFO(shared_cl(), cl_platform_id, CL_DEVICE_PLATFORM);
    void *function = clGetExtensionFunctionAddressForPlatform(platform, name);
    REQUIRE(function, "no %s", name);
    return function;
}

// KHR(clFinalizeCommandBuffer) is the function clFinalizeCommandBufferKHR.
#define KHR(name) ((name##_t *)extension_function(#name "KHR"))
// Records a command on a buffer's only queue, with no wait list, and gives the status.
#define RECORD(name, buffer, ...) KHR(name)(buffer, NULL, NULL, __VA_ARGS__, 0, NULL, NULL, NULL)

static inline CommandBuffer new_command_buffer(cl_uint count, const cl_command_queue *queues,
                                               cl_properties flags) {
    const cl_properties properties[] = {BUFFER_FLAGS, flags, 0};
    return CREATE(KHR(clCreateCommandBuffer), count, queues, properties);
}

static inline Semaphore new_semaphore(cl_context context) {
    const cl_properties properties[] = {SEMAPHORE_TYPE, SEMAPHORE_BINARY, 0};
    return CREATE(KHR(clCreateSemaphoreWithProperties), context, properties);
}

#endif
