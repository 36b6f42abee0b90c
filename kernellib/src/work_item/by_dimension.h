/* A work-item function for a dimension that is known only at run time. The compiler replaces calls
   with a constant dimension itself. */
#pragma once
#include "overloads.h"
#include "primitives.h"

#define BY_DIMENSION(name, primitive, beyond)                                                      \
    BUILTIN size_t name(uint dimension) {                                                          \
        size_t x = primitive(0), y = primitive(1), z = primitive(2);                               \
        size_t value = dimension == 2 ? z : beyond;                                                \
        value = dimension == 1 ? y : value;                                                        \
        return dimension == 0 ? x : value;                                                         \
    }
