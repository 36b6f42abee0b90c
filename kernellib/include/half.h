/* Conversions that every use of half is built on. `convert/half.cl` defines them. */
#pragma once
#include "overloads.h"

BUILTIN __attribute__((const)) float __half_to_float(half x);
/* To nearest even. */
BUILTIN __attribute__((const)) half __float_to_half(float x);
