/* cl_khr_kernel_clock. All scopes read the driver's one monotonic clock. */
#include "overloads.h"
#include "primitives.h"

/* `ferrocl_abi::frame::Service::Clock` */
#define CLOCK_SERVICE 1

#define CLOCK(scope)                                                                               \
    BUILTIN ulong clock_read_##scope(void) { return __ferrocl_host_call(CLOCK_SERVICE, 0); }       \
    BUILTIN uint2 clock_read_hilo_##scope(void) {                                                  \
        ulong ticks = clock_read_##scope();                                                        \
        return (uint2)((uint)ticks, (uint)(ticks >> 32));                                          \
    }
CLOCK(device)
CLOCK(work_group)
CLOCK(sub_group)
