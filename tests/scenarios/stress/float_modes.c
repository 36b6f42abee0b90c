// No work of the driver depends on the caller's floating-point modes, or changes them.
#include "scenario.h"

#include <fenv.h>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

// Everything that differs from the default: rounding, traps, and flushing of denormals.
static void set_hostile_modes(void) {
    feclearexcept(FE_ALL_EXCEPT);
    fesetround(FE_UPWARD);
    feenableexcept(FE_ALL_EXCEPT);
#ifdef __x86_64__
    _mm_setcsr(_mm_getcsr() | 0x8040);
#endif
}

static void require_hostile_modes(void) {
    EXPECT(fegetround() == FE_UPWARD && !fetestexcept(FE_ALL_EXCEPT));
#ifdef __x86_64__
    EXPECT(fegetexcept() == FE_ALL_EXCEPT && (_mm_getcsr() & 0xe040) == 0xc040);
#endif
}

static void require_fill(cl_channel_order order, cl_channel_type type, const cl_uint colour[4],
                         cl_ulong expected) {
    Cl cl = shared_cl();
    cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE1D, .image_width = 1};
    cl_mem image =
        CREATE(clCreateImage, cl.context, 0, &(cl_image_format){order, type}, &shape, NULL);
    const size_t *origin = SIZES(0, 0, 0), *region = SIZES(1, 1, 1);
    cl_ulong pixel = 0;
    CHECK(clEnqueueFillImage(cl.queue, image, colour, origin, region, NO_EVENTS));
    CHECK(clEnqueueReadImage(cl.queue, image, CL_TRUE, origin, region, 0, 0, &pixel, NO_EVENTS));
    REQUIRE(pixel == expected, "type %#x: the pixel is %#lx, not %#lx", type, pixel, expected);
    CHECK(clReleaseMemObject(image));
}

SCENARIO(float_modes_do_not_reach_image_fills) {
    const cl_uint colour[] = {0x7fc00000, 0x7f000000, 0x3e4ccccd, 0}; // NaN, 2^127, 0.2 and 0
    set_hostile_modes();
    require_fill(CL_RGBA, CL_UNORM_INT8, colour, 0x0033ff00);
    require_fill(CL_sRGBA, CL_UNORM_INT8, colour, 0x007cff00);
    require_fill(CL_RGBA, CL_HALF_FLOAT, colour, 0x000032667c007e00);
    require_hostile_modes();
    fesetenv(FE_DFL_ENV);
}

// With traps on inexact results, any arithmetic of the driver's under these modes is a crash.
SCENARIO(float_modes_do_not_reach_queries_builds_or_launches) {
    set_hostile_modes();
    Cl cl = shared_cl();
    for (cl_device_info name = CL_DEVICE_TYPE; name <= CL_DEVICE_PIPE_SUPPORT; name++)
        clGetDeviceInfo(cl.device, name, 0, NULL, &(size_t){0});
    cl_program program = build(cl, trivial_source(1), "");
    for (int i = 0; i < 50; i++)
        CHECK(try_run_trivial(cl, program, "k", 1));
    require_hostile_modes();
    fesetenv(FE_DFL_ENV);
}

static const char PRINTS[] = KERNEL_HEAD "float x = out[i] + 0.125f;\n"
                                         "printf(\"%.1f %.0a\\n\", x, x * 1.25f);\n"
                                         "out[i] = as_uint(x / 3 * FLT_MIN);\n}\n";

// Runs the kernel once on a worker and once on this thread.
static void require_default_results(cl_program program) {
    Cl cl = shared_cl();
    for (int on_worker = 1; on_worker >= 0; on_worker--) {
        cl_mem buffer = zeroed_buffer(cl, 4);
        cl_event event;
        cl_uint bits;
        size_t size;
        capture_stdout();
        enqueue(cl.queue, kernel_on(program, "k", buffer), 1, &event);
        while (on_worker && event_status(event) != CL_COMPLETE)
            sleep_ms(1);
        read_buffer(cl, buffer, 4, &bits);
        char *text = captured_stdout(&size);
        REQUIRE(strcmp(text, "0.1 0x1p-3\n") == 0, "printf wrote %.30s", text);
        REQUIRE(bits == 0x55555, "the denormal is %#x", bits);
    }
}

SCENARIO(float_modes_do_not_reach_kernels_or_printf) {
    set_hostile_modes();
    require_default_results(build(shared_cl(), PRINTS, ""));
    require_hostile_modes();
    fesetenv(FE_DFL_ENV);
}

static void change_modes(void *) {
    EXPECT(fegetround() == FE_TONEAREST);
    set_hostile_modes();
}

static void CL_CALLBACK change_modes_on_event(cl_event, cl_int, void *) {
    change_modes(NULL);
}

static void CL_CALLBACK change_modes_on_release(cl_mem, void *) {
    change_modes(NULL);
}

// Each of these runs on a thread that goes on to run commands, or other callbacks.
SCENARIO(float_modes_set_by_callbacks_are_undone) {
    Cl cl = shared_cl();
    cl_program program = build(cl, PRINTS, "");
    for (int round = 0; round < 8; round++) {
        cl_mem buffer = zeroed_buffer(cl, 4);
        CHECK(clSetMemObjectDestructorCallback(buffer, change_modes_on_release, NULL));
        cl_event event = enqueue_call(cl.queue, change_modes, NULL, 0, NULL);
        CHECK(clSetEventCallback(event, CL_COMPLETE, change_modes_on_event, NULL));
        CHECK(clEnqueueFillBuffer(cl.queue, buffer, "x", 1, 0, 4, NO_EVENTS));
        CHECK(clReleaseMemObject(buffer));
        require_default_results(program);
    }
    EXPECT(fegetround() == FE_TONEAREST && fegetexcept() == 0);
}

SCENARIO(float_exceptions_of_kernels_do_not_reach_the_caller) {
    Cl cl = shared_cl();
    cl_program program = build(cl, KERNEL_HEAD "out[i] = as_uint(1.0f / out[i]);\n}\n", "");
    feclearexcept(FE_ALL_EXCEPT);
    for (int i = 0; i < 20; i++) {
        cl_uint bits;
        CHECK(try_run(cl, program, "k", 1, &bits));
        EXPECT(bits == 0x7f800000 && !fetestexcept(FE_DIVBYZERO));
    }
}
