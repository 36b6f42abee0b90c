/* `convert_float` in each rounding mode. */
#include "half.h"
#include "to_floating.h"

#define TO_FLOAT(To, mode)                                                                         \
    FROM_INTEGERS(To, mode)                                                                        \
    BUILTIN float convert_float##mode(half x) { return __half_to_float(x); }                       \
    BUILTIN float convert_float##mode(float x) { return x; }                                       \
    BUILTIN float convert_float##mode(double x) {                                                  \
        float nearest = x;                                                                         \
        return correct##mode(nearest, nearest > x, nearest < x);                                   \
    }
EACH_MODE(float, TO_FLOAT)
