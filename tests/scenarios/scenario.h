// Shared by all scenarios. See tests/python/test_scenarios.py for what passing means.
#ifndef SCENARIO_H
#define SCENARIO_H

#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))
#define MIB ((size_t)1 << 20)
#define PRINTF_LIKE __attribute__((format(printf, 1, 2)))

// ---- Scenarios and verdicts (harness.c) ----

// Defines a scenario. It starts in a process that has not loaded the driver yet; when it
// returns, the harness checks that a trivial kernel still builds and runs there.
#define SCENARIO(name)                                                                             \
    static void scenario_##name(void);                                                             \
    __attribute__((constructor)) static void register_##name(void) {                               \
        register_scenario(#name, scenario_##name);                                                 \
    }                                                                                              \
    static void scenario_##name(void)

void register_scenario(const char *name, void (*body)(void));

PRINTF_LIKE void step(const char *format, ...); // Named in the verdict after a crash or hang.
PRINTF_LIKE void note(const char *format, ...); // Shown next to a pass.
PRINTF_LIKE _Noreturn void fail(const char *format, ...);
_Noreturn void skip(const char *reason); // Only for what the machine lacks, never the driver.

#define REQUIRE(condition, ...) ((condition) ? (void)0 : fail(__VA_ARGS__))
#define CHECK(call) check_status(call, #call)
void check_status(cl_int status, const char *call);

// Calls an OpenCL function whose last parameter is errcode_ret, and requires success.
#define CREATE(function, ...)                                                                      \
    ({                                                                                             \
        cl_int status_;                                                                            \
        __auto_type object_ = function(__VA_ARGS__, &status_);                                     \
        check_status(status_, #function);                                                          \
        object_;                                                                                   \
    })

// Require a call to give this error. The second is for functions that take errcode_ret.
#define REFUSE(code, call)                                                                         \
    ({                                                                                             \
        cl_int status_ = call;                                                                     \
        REQUIRE(status_ == code, "%s:%d gave %d, not " #code, __FILE_NAME__, __LINE__, status_);   \
    })
#define REFUSE_CREATE(code, function, ...)                                                         \
    ({                                                                                             \
        cl_int error_;                                                                             \
        EXPECT(!function(__VA_ARGS__, &error_));                                                   \
        REFUSE(code, error_);                                                                      \
    })
#define EXPECT(condition) REQUIRE(condition, "%s:%d: not %s", __FILE_NAME__, __LINE__, #condition)

// The answer of a clGet...Info function.
#define INFO(function, object, type, name)                                                         \
    ({                                                                                             \
        type value_;                                                                               \
        size_t size_;                                                                              \
        CHECK(function(object, name, sizeof value_, &value_, &size_));                             \
        EXPECT(size_ == sizeof value_);                                                            \
        value_;                                                                                    \
    })

#define NO_EVENTS 0, NULL, NULL
#define SIZES(...) ((const size_t[]){__VA_ARGS__})

// ---- Child processes (harness.c) ----

typedef struct {
    char step[100], note[200], failure[400];
    bool finished, skipped;
} Report;

typedef struct {
    pid_t pid;
    Report *report; // In memory shared with the child.
} Child;

// Forks, runs body(argument) and exits normally.
Child spawn(void (*body)(int), int argument);
// Waits for the child, killing it after `seconds`. Returns why it failed, or NULL.
const char *reap(Child child, int seconds);
// For a child that ends itself: any other exit(0) counts as the driver ending the process.
void expect_exit(void);
// Runs body(0) .. body(count - 1), each in a new process with a cold cache, and fails if any does.
void run_variants(void (*body)(int), int count);
// Points this process at a new, empty cache directory.
void use_cold_cache(void);

// ---- The host (harness.c) ----

PRINTF_LIKE char *format(const char *format, ...);
char *read_file(const char *path, size_t *size); // NUL-terminated.
void write_file(const char *path, const void *data, size_t size);
void sleep_ms(int milliseconds);
size_t process_bytes(const char *field); // "VmRSS:" or "VmSize:".
int count_entries(const char *path);     // Of a directory.
int leaked_descriptors(int at_start);    // Given the entries of /proc/self/fd at that time.
void limit_memory_growth(size_t bytes);  // Lowers RLIMIT_AS to the current size plus `bytes`.
void restore_memory_limit(void);
void capture_stdout(void);
char *captured_stdout(size_t *size); // Ends the capture.

// ---- The driver (opencl.c) ----

typedef struct {
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
} Cl;

cl_int try_open_cl(Cl *cl);
Cl open_cl(void);
void close_cl(Cl cl);
Cl shared_cl(void); // Opened on first use; the closing trivial kernel runs on this one.

#define DEVICE_INFO(cl, type, name)                                                                \
    ({                                                                                             \
        type value_;                                                                               \
        CHECK(clGetDeviceInfo((cl).device, name, sizeof value_, &value_, NULL));                   \
        value_;                                                                                    \
    })

bool is_resource_error(cl_int status);

cl_int try_build(Cl cl, const char *source, const char *options, cl_program *program);
cl_program build(Cl cl, const char *source, const char *options);
char *build_log(Cl cl, cl_program program);
// Requires CL_BUILD_PROGRAM_FAILURE, a build status of CL_BUILD_ERROR and a log.
void require_build_failure(Cl cl, cl_program program, cl_int status);

// Most test programs define `kernel void k(global uint *out)`.
#define KERNEL_HEAD "kernel void k(global uint *out) {\n uint i = get_global_id(0);\n"

cl_command_queue queue_with(Cl cl, cl_command_queue_properties properties);
// Enqueues function(pointer) as a native kernel.
cl_event enqueue_call(cl_command_queue queue, void (*function)(void *), void *pointer,
                      cl_uint count, const cl_event *needs);

cl_mem zeroed_buffer(Cl cl, size_t size);
cl_kernel kernel_on(cl_program program, const char *name, cl_mem out);
void enqueue(cl_command_queue queue, cl_kernel kernel, size_t global, cl_event *event);
void read_buffer(Cl cl, cl_mem buffer, size_t size, void *out);
cl_int event_status(cl_event event);
// Runs a kernel to its end; `local` may be 0. Returns the enqueue error or execution status.
cl_int try_launch(Cl cl, cl_kernel kernel, size_t global, size_t local);
// Runs a kernel over `count` items and reads one word per item into `out`.
cl_int try_run(Cl cl, cl_program program, const char *name, size_t count, cl_uint *out);

// The trivial kernel computes out[i] = 3 * i + offset. These return OpenCL errors to the
// caller, but a wrong result always fails the scenario.
char *trivial_source(cl_uint offset);
cl_int try_run_trivial(Cl cl, cl_program program, const char *name, cl_uint offset);
cl_int try_trivial(Cl cl, cl_uint offset);
void require_healthy(void);

#endif
