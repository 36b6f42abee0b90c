/* Intel's block reads and writes of global and local memory. Each part of a block is one run of
   elements, with one element for each lane. */
#include "block.h"

#define AT(p, i) (p + i * __ferrocl_sub_group_width())[lane()]

#define BLOCK(T, Block, width, suffix)                                                             \
    BUILTIN Block intel_sub_group_block_read##suffix(const T *p) {                                 \
        Block block;                                                                               \
        EACH_PART(i, width) PART(T, block, i) = AT(p, i);                                          \
        return block;                                                                              \
    }                                                                                              \
    BUILTIN void intel_sub_group_block_write##suffix(T *p, Block block) {                          \
        EACH_PART(i, width) AT(p, i) = PART(T, block, i);                                          \
    }                                                                                              \
    BUILTIN void intel_sub_group_block_prefetch##suffix(const T *p) {}
EACH_BLOCK(BLOCK)
