/* cl_khr_extended_async_copies and cl_khr_async_work_group_copy_fence. Offsets, lengths and areas
   count elements of `size` bytes. */
#include "group.h"
#include "opaque.h"

#define BOX_COPIES(To, From)                                                                       \
    BUILTIN Event async_work_group_copy_3D3D(                                                      \
        To void *to, size_t to_offset, const From void *from, size_t from_offset, size_t size,     \
        size_t columns, size_t lines, size_t planes, size_t from_line, size_t from_plane,          \
        size_t to_line, size_t to_plane, Event event) {                                            \
        if (!is_leader()) return event;                                                            \
        _Pragma("nounroll") for (size_t z = 0; z < planes; z++) {                                  \
            _Pragma("nounroll") for (size_t y = 0; y < lines; y++) {                               \
                size_t target = to_offset + z * to_plane + y * to_line;                            \
                size_t source = from_offset + z * from_plane + y * from_line;                      \
                __builtin_memcpy((To char *)to + target * size,                                    \
                                 (const From char *)from + source * size, columns * size);         \
            }                                                                                      \
        }                                                                                          \
        return event;                                                                              \
    }                                                                                              \
    BUILTIN Event async_work_group_copy_2D2D(                                                      \
        To void *to, size_t to_offset, const From void *from, size_t from_offset, size_t size,     \
        size_t columns, size_t lines, size_t from_line, size_t to_line, Event event) {             \
        return async_work_group_copy_3D3D(to, to_offset, from, from_offset, size, columns, lines,  \
                                          1, from_line, 0, to_line, 0, event);                     \
    }
BOX_COPIES(local, global)
BOX_COPIES(global, local)

/* One work-item makes all copies, and each is complete when it returns, so they are in order. */
BUILTIN void async_work_group_copy_fence(cl_mem_fence_flags flags) {}
