/* cl_khr_extended_bit_ops. OpenCL C takes a shift's count modulo the width, so that a field of no
   bits needs a test of its own. */
#include "overloads.h"

#define BIT_FIELDS(T)                                                                              \
    BUILTIN T bitfield_insert(T base, T insert, uint offset, uint count) {                         \
        UNSIGNED(T) ones = (UNSIGNED(T)) ~0UL >> (BITS(T) - count);                                \
        UNSIGNED(T) field = count == 0 ? 0 : ones << offset;                                       \
        return (base & ~field) | ((UNSIGNED(T))insert << offset & field);                          \
    }                                                                                              \
    BUILTIN SIGNED(T) bitfield_extract_signed(T base, uint offset, uint count) {                   \
        SIGNED(T) at_top = (UNSIGNED(T))base << (BITS(T) - offset - count);                        \
        return count == 0 ? 0 : at_top >> (BITS(T) - count);                                       \
    }                                                                                              \
    BUILTIN UNSIGNED(T) bitfield_extract_unsigned(T base, uint offset, uint count) {               \
        UNSIGNED(T) at_top = (UNSIGNED(T))base << (BITS(T) - offset - count);                      \
        return count == 0 ? 0 : at_top >> (BITS(T) - count);                                       \
    }                                                                                              \
    BUILTIN T bit_reverse(T base) { return __builtin_elementwise_bitreverse(base); }
EACH_INTEGER(BIT_FIELDS)
