/* Votes and ballots. A sub-group has at most 32 lanes, so a ballot is its first element. */
#include "lanes.h"

BUILTIN int sub_group_all(int predicate) { return __ferrocl_sub_group_ballot(!predicate) == 0; }
BUILTIN int sub_group_any(int predicate) { return __ferrocl_sub_group_ballot(predicate) != 0; }
BUILTIN int sub_group_non_uniform_all(int predicate) { return sub_group_all(predicate); }
BUILTIN int sub_group_non_uniform_any(int predicate) { return sub_group_any(predicate); }
BUILTIN int sub_group_elect(void) { return lane() == first_active_lane(); }

#define ALL_EQUAL(T)                                                                               \
    BUILTIN int sub_group_non_uniform_all_equal(T x) {                                             \
        return sub_group_all(x == from_lane(x, first_active_lane()));                              \
    }
EACH_SCALAR(ALL_EQUAL)

HELPER uint4 as_ballot(uint bits) { return (uint4)(bits, 0, 0, 0); }
HELPER uint all_lanes(void) { return UINT_MAX >> (32 - __ferrocl_sub_group_width()); }
HELPER uint lanes_before(void) { return (1u << lane()) - 1; }
HELPER uint lanes_through(void) { return (2u << lane()) - 1; }

BUILTIN uint4 get_sub_group_eq_mask(void) { return as_ballot(1u << lane()); }
BUILTIN uint4 get_sub_group_lt_mask(void) { return as_ballot(lanes_before()); }
BUILTIN uint4 get_sub_group_le_mask(void) { return as_ballot(lanes_through()); }
BUILTIN uint4 get_sub_group_ge_mask(void) { return as_ballot(all_lanes() & ~lanes_before()); }
BUILTIN uint4 get_sub_group_gt_mask(void) { return as_ballot(all_lanes() & ~lanes_through()); }

BUILTIN uint4 sub_group_ballot(int predicate) {
    return as_ballot(__ferrocl_sub_group_ballot(predicate));
}

BUILTIN int sub_group_inverse_ballot(uint4 ballot) { return ballot.x >> lane() & 1; }
BUILTIN int sub_group_ballot_bit_extract(uint4 ballot, uint index) { return ballot.x >> index & 1; }

BUILTIN uint sub_group_ballot_bit_count(uint4 ballot) {
    return __builtin_popcount(ballot.x & all_lanes());
}

BUILTIN uint sub_group_ballot_inclusive_scan(uint4 ballot) {
    return __builtin_popcount(ballot.x & lanes_through());
}

BUILTIN uint sub_group_ballot_exclusive_scan(uint4 ballot) {
    return __builtin_popcount(ballot.x & lanes_before());
}

BUILTIN uint sub_group_ballot_find_lsb(uint4 ballot) {
    return __builtin_ctzg(ballot.x & all_lanes(), 32);
}

BUILTIN uint sub_group_ballot_find_msb(uint4 ballot) {
    return 31 - __builtin_clzg(ballot.x & all_lanes(), 32);
}
