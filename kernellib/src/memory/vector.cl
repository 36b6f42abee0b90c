/* `vloadn` and `vstoren`. */
#include "overloads.h"

#define WHOLE(n, T)                                                                                \
    typedef T##n Loose_##T##n __attribute__((aligned(sizeof(T))));                                 \
    BUILTIN T##n vload##n(size_t offset, const T *p) {                                             \
        return ((const Loose_##T##n *)p)[offset];                                                  \
    }                                                                                              \
    BUILTIN void vstore##n(T##n value, size_t offset, T *p) { ((Loose_##T##n *)p)[offset] = value; }

/* An access to a vector of three may touch a fourth element. */
#define BY_ELEMENT(T)                                                                              \
    BUILTIN T##3 vload3(size_t offset, const T *p) {                                               \
        p += offset * 3;                                                                           \
        return (T##3)(p[0], p[1], p[2]);                                                           \
    }                                                                                              \
    BUILTIN void vstore3(T##3 value, size_t offset, T *p) {                                        \
        p += offset * 3;                                                                           \
        p[0] = value.x;                                                                            \
        p[1] = value.y;                                                                            \
        p[2] = value.z;                                                                            \
    }

#define ACCESSES(T) WHOLE(2, T) BY_ELEMENT(T) WHOLE(4, T) WHOLE(8, T) WHOLE(16, T)
EACH_SCALAR(ACCESSES)
