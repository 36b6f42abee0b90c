#pragma once

/* `ndrange_t`, and `ferrocl_abi::enqueue::NdRange`. */
typedef struct {
    uint dimensions;
    size_t offset[3];
    size_t size[3];
    size_t group_size[3];
} Range;
