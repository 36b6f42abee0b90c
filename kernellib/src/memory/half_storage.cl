/* Loads and stores of half that convert from and to wider types. */
#include "half.h"

/* Aligned vectors of three are as far apart as those of four. */
#define ALIGNED_STRIDE(n) (n == 3 ? 4 : n)

BUILTIN float vload_half(size_t offset, const half *p) { return __half_to_float(p[offset]); }
BUILTIN float vloada_half(size_t offset, const half *p) { return __half_to_float(p[offset]); }

#define LOADS(n)                                                                                   \
    BUILTIN float##n vload_half##n(size_t offset, const half *p) {                                 \
        return convert_float##n(vload##n(offset, p));                                              \
    }                                                                                              \
    BUILTIN float##n vloada_half##n(size_t offset, const half *p) {                                \
        return convert_float##n(vload##n(0, p + offset * ALIGNED_STRIDE(n)));                      \
    }
EACH_WIDTH(LOADS)

#define VECTOR_STORES(n, T, mode)                                                                  \
    BUILTIN void vstore_half##n##mode(T##n value, size_t offset, half *p) {                        \
        vstore##n(convert_half##n##mode(value), offset, p);                                        \
    }                                                                                              \
    BUILTIN void vstorea_half##n##mode(T##n value, size_t offset, half *p) {                       \
        vstore##n(convert_half##n##mode(value), 0, p + offset * ALIGNED_STRIDE(n));                \
    }

#define STORES(T, mode)                                                                            \
    BUILTIN void vstore_half##mode(T value, size_t offset, half *p) {                              \
        p[offset] = convert_half##mode(value);                                                     \
    }                                                                                              \
    BUILTIN void vstorea_half##mode(T value, size_t offset, half *p) {                             \
        p[offset] = convert_half##mode(value);                                                     \
    }                                                                                              \
    EACH_WIDTH(VECTOR_STORES, T, mode)

#define STORES_IN_EACH_MODE(T)                                                                     \
    STORES(T, ) STORES(T, _rte) STORES(T, _rtz) STORES(T, _rtp) STORES(T, _rtn)
STORES_IN_EACH_MODE(float)
STORES_IN_EACH_MODE(double)
