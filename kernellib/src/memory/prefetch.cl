/* `prefetch` is a hint, which is left to the CPU's own prefetchers. */
#include "overloads.h"

#define PREFETCH(width, T) BUILTIN void prefetch(const global T##width *p, size_t count) {}
#define PREFETCHES(T) PREFETCH(, T) EACH_WIDTH(PREFETCH, T)
EACH_SCALAR(PREFETCHES)
