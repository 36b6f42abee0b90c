/* What LLVM's code generator calls where the CPU cannot convert to or from half. */
#include "directed.h"
#include "half_by_bits.h"

float __extendhfsf2(half x) { return widen_bits(as_ushort(x)); }
double __extendhfdf2(half x) { return widen_bits(as_ushort(x)); }
half __truncsfhf2(float x) { return as_half(narrow_to_bits(x)); }
half __truncdfhf2(double x) { return as_half(narrow_to_bits(round_to_odd(x))); }
