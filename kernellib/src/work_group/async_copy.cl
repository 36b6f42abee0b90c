/* Asynchronous copies. One work-item copies at once, so waiting is a barrier. */
#include "group.h"
#include "opaque.h"

#define STRIDED_COPY(T, To, From, to_stride, from_stride)                                          \
    BUILTIN Event async_work_group_strided_copy(To T *to, const From T *from, size_t count,        \
                                                size_t stride, Event event) {                      \
        if (is_leader()) {                                                                         \
            _Pragma("nounroll") for (size_t i = 0; i < count; i++) {                               \
                to[i * to_stride] = from[i * from_stride];                                         \
            }                                                                                      \
        }                                                                                          \
        return event;                                                                              \
    }

#define COPY(T, To, From)                                                                          \
    BUILTIN Event async_work_group_copy(To T *to, const From T *from, size_t count, Event event) { \
        if (is_leader()) __builtin_memcpy(to, from, count * sizeof(T));                            \
        return event;                                                                              \
    }

#define COPIES(T)                                                                                  \
    COPY(T, local, global)                                                                         \
    COPY(T, global, local)                                                                         \
    STRIDED_COPY(T, local, global, 1, stride)                                                      \
    STRIDED_COPY(T, global, local, stride, 1)

/* Vectors of three are copied as vectors of four. */
#define COPIES_OF_THREE(T, To, From)                                                               \
    COPY(T##3, To, From)                                                                           \
    BUILTIN Event async_work_group_strided_copy(To T##3 * to, const From T##3 * from,              \
                                                size_t count, size_t stride, Event event) {        \
        return async_work_group_strided_copy((To T##4 *)to, (const From T##4 *)from, count,        \
                                             stride, event);                                       \
    }

#define ALL_COPIES(T)                                                                              \
    COPIES(T) COPIES(T##2) COPIES(T##4) COPIES(T##8) COPIES(T##16)                                 \
    COPIES_OF_THREE(T, local, global) COPIES_OF_THREE(T, global, local)
EACH_SCALAR(ALL_COPIES)

BUILTIN void wait_group_events(int count, Event *events) { __ferrocl_barrier(); }
