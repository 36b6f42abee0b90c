/* Conversions between half and float. */
#include "half.h"

#if FERROCL_HAS_HALF_CONVERSION
BUILTIN float __half_to_float(half x) { return x; }
BUILTIN half __float_to_half(float x) { return x; }
#else
#include "half_by_bits.h"
BUILTIN float __half_to_float(half x) { return widen_bits(as_ushort(x)); }
BUILTIN half __float_to_half(float x) { return as_half(narrow_to_bits(x)); }
#endif
