/* `ndrange_1D` and its kin. */
#include "overloads.h"
#include "range.h"

BUILTIN Range ndrange_1D(size_t offset, size_t size, size_t group_size) {
    return (Range){1, {offset}, {size}, {group_size}};
}
BUILTIN Range ndrange_1D(size_t size, size_t group_size) { return ndrange_1D(0, size, group_size); }
BUILTIN Range ndrange_1D(size_t size) { return ndrange_1D(0, size, 0); }

typedef const private size_t *Sizes;

#define FIRST_2(sizes) {sizes[0], sizes[1]}
#define FIRST_3(sizes) {sizes[0], sizes[1], sizes[2]}

#define RANGES(n)                                                                                  \
    BUILTIN Range ndrange_##n##D(Sizes offset, Sizes size, Sizes group_size) {                     \
        return (Range){n, FIRST_##n(offset), FIRST_##n(size), FIRST_##n(group_size)};              \
    }                                                                                              \
    BUILTIN Range ndrange_##n##D(Sizes size, Sizes group_size) {                                   \
        return (Range){n, {0}, FIRST_##n(size), FIRST_##n(group_size)};                            \
    }                                                                                              \
    BUILTIN Range ndrange_##n##D(Sizes size) { return (Range){n, {0}, FIRST_##n(size), {0}}; }
RANGES(2)
RANGES(3)
