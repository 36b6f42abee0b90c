/* Intel's block reads and writes of an image's bytes. Each part of a block is in the next row. */
#include "../image/format.h"
#include "block.h"

#define UNALIGNED(T, address) TEXEL(T, address, 0)

HELPER long row_bytes(Image image) { return (long)image->width << format_of(image).log2_bytes; }

/* Reads `size` bytes from `x` on. Outside the row, the texel at its edge repeats. */
static __attribute__((noinline)) ulong read_at_edge(const global uchar *row, long end,
                                                    int log2_texel, long x, int size) {
    long texel = 1 << log2_texel;
    ulong bits = 0;
    _Pragma("nounroll") for (int i = 0; i < size; i++, x++) {
        long at = x < 0 ? x & (texel - 1) : x >= end ? end - texel + (x & (texel - 1)) : x;
        bits |= (ulong)row[at] << 8 * i;
    }
    return bits;
}

#define PARTS(T)                                                                                   \
    BUILTIN T __block_read_##T(Image image, long x, long y) {                                      \
        y = GREATER(y, 0L);                                                                        \
        global uchar *row = image->data + LESSER(y, image->height - 1L) * image->row_pitch;        \
        long end = row_bytes(image);                                                               \
        if (UNLIKELY((x < 0) | (x + (long)sizeof(T) > end)))                                       \
            return read_at_edge(row, end, format_of(image).log2_bytes, x, sizeof(T));              \
        return UNALIGNED(T, row + x);                                                              \
    }                                                                                              \
    BUILTIN void __block_write_##T(Image image, long x, long y, T bits) {                          \
        if ((ulong)y >= (ulong)image->height) return;                                              \
        global uchar *row = image->data + y * image->row_pitch;                                    \
        long end = row_bytes(image);                                                               \
        if (UNLIKELY((x < 0) | (x + (long)sizeof(T) > end))) {                                     \
            _Pragma("nounroll") for (int i = 0; i < sizeof(T); i++) {                              \
                if ((ulong)(x + i) < (ulong)end) row[x + i] = (ulong)bits >> 8 * i;                \
            }                                                                                      \
        } else {                                                                                   \
            UNALIGNED(T, row + x) = bits;                                                          \
        }                                                                                          \
    }
EACH_UNSIGNED(PARTS)

#define PLACE(T, i) (Image)image, at.x + (long)(lane() * sizeof(T)), (long)at.y + i

#define BLOCK(T, Block, width, suffix)                                                             \
    BUILTIN Block intel_sub_group_block_read##suffix(Image2d image, int2 at) {                     \
        Block block;                                                                               \
        EACH_PART(i, width) PART(T, block, i) = __block_read_##T(PLACE(T, i));                     \
        return block;                                                                              \
    }                                                                                              \
    BUILTIN void intel_sub_group_block_write##suffix(Image2d image, int2 at, Block block) {        \
        EACH_PART(i, width) __block_write_##T(PLACE(T, i), PART(T, block, i));                     \
    }
EACH_BLOCK(BLOCK)
