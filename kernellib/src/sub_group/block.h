/* The names and types of Intel's block reads and writes. */
#pragma once
#include "group.h"

#define BLOCK_WIDTHS(F, T, suffix)                                                                 \
    F(T, T, 1, suffix) F(T, T##2, 2, suffix##2) F(T, T##4, 4, suffix##4) F(T, T##8, 8, suffix##8)  \
    F(T, T##16, 16, suffix##16)

/* Calls `F(element, vector, width, suffix)` for each form. */
#define EACH_BLOCK(F)                                                                              \
    BLOCK_WIDTHS(F, uint, )                                                                        \
    BLOCK_WIDTHS(F, uchar, _uc)                                                                    \
    BLOCK_WIDTHS(F, ushort, _us)                                                                   \
    BLOCK_WIDTHS(F, uint, _ui)                                                                     \
    BLOCK_WIDTHS(F, ulong, _ul)

#define EACH_PART(i, width) _Pragma("unroll") for (int i = 0; i < width; i++)
#define PART(T, block, i) (((private T *)&block)[i])
