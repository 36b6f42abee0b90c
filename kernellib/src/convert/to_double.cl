/* `convert_double` in each rounding mode. */
#include "half.h"
#include "to_floating.h"

#define TO_DOUBLE(To, mode)                                                                        \
    FROM_INTEGERS(To, mode)                                                                        \
    BUILTIN double convert_double##mode(half x) { return __half_to_float(x); }                     \
    BUILTIN double convert_double##mode(float x) { return x; }                                     \
    BUILTIN double convert_double##mode(double x) { return x; }
EACH_MODE(double, TO_DOUBLE)
