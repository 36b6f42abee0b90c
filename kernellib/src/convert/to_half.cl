/* `convert_half` in each rounding mode. */
#include "directed.h"
#include "half.h"

/* An integer that float does not hold exactly is far past the highest half either way. */
#define FROM_INTEGER(From, mode)                                                                   \
    BUILTIN half convert_half##mode(From x) { return convert_half##mode((float)x); }

#define TO_HALF(To, mode)                                                                          \
    BUILTIN half convert_half##mode(half x) { return x; }                                          \
    BUILTIN half convert_half##mode(float x) {                                                     \
        half nearest = __float_to_half(x);                                                         \
        float back = __half_to_float(nearest);                                                     \
        return correct##mode(nearest, back > x, back < x);                                         \
    }                                                                                              \
    BUILTIN half convert_half##mode(double x) { return convert_half##mode(round_to_odd(x)); }      \
    EACH_INTEGER(FROM_INTEGER, mode)
EACH_MODE(half, TO_HALF)
