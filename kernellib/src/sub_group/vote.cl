/* Votes and ballots. A sub-group has at most 64 lanes, so a ballot is its first two words. */
#include "lanes.h"

BUILTIN int sub_group_all(int predicate) { return ballot_of(!predicate) == 0; }
BUILTIN int sub_group_any(int predicate) { return ballot_of(predicate) != 0; }
BUILTIN int sub_group_non_uniform_all(int predicate) { return sub_group_all(predicate); }
BUILTIN int sub_group_non_uniform_any(int predicate) { return sub_group_any(predicate); }
BUILTIN int sub_group_elect(void) { return lane() == first_active_lane(); }

#define ALL_EQUAL(T)                                                                               \
    BUILTIN int sub_group_non_uniform_all_equal(T x) {                                             \
        return sub_group_all(x == from_lane(x, first_active_lane()));                              \
    }
EACH_SCALAR(ALL_EQUAL)

/* The second word folds away for sub-groups of up to 32. */
HELPER uint4 as_ballot(uint low, uint high) {
    return (uint4)(low, __ferrocl_sub_group_width() > 32 ? high : 0, 0, 0);
}

HELPER uint word_below(int count) { return count <= 0 ? 0 : UINT_MAX >> (32 - LESSER(count, 32)); }
HELPER uint4 lanes_below(int count) { return as_ballot(word_below(count), word_below(count - 32)); }
HELPER uint4 all_lanes(void) { return lanes_below(__ferrocl_sub_group_width()); }
HELPER uint4 lanes_before(void) { return lanes_below(lane()); }
HELPER uint4 lanes_through(void) { return lanes_below(lane() + 1); }

BUILTIN uint4 get_sub_group_eq_mask(void) { return lanes_through() & ~lanes_before(); }
BUILTIN uint4 get_sub_group_lt_mask(void) { return lanes_before(); }
BUILTIN uint4 get_sub_group_le_mask(void) { return lanes_through(); }
BUILTIN uint4 get_sub_group_ge_mask(void) { return all_lanes() & ~lanes_before(); }
BUILTIN uint4 get_sub_group_gt_mask(void) { return all_lanes() & ~lanes_through(); }

BUILTIN uint4 sub_group_ballot(int predicate) {
    ulong bits = ballot_of(predicate);
    return as_ballot(bits, bits >> 32);
}

BUILTIN int sub_group_ballot_bit_extract(uint4 ballot, uint index) {
    return (index < 32 ? ballot.x : ballot.y) >> index & 1;
}

BUILTIN int sub_group_inverse_ballot(uint4 ballot) {
    return sub_group_ballot_bit_extract(ballot, lane());
}

HELPER uint count(uint4 bits) { return __builtin_popcount(bits.x) + __builtin_popcount(bits.y); }

BUILTIN uint sub_group_ballot_bit_count(uint4 ballot) { return count(ballot & all_lanes()); }
BUILTIN uint sub_group_ballot_inclusive_scan(uint4 ballot) { return count(ballot & lanes_through()); }
BUILTIN uint sub_group_ballot_exclusive_scan(uint4 ballot) { return count(ballot & lanes_before()); }

BUILTIN uint sub_group_ballot_find_lsb(uint4 ballot) {
    ballot &= all_lanes();
    bool is_high = (ballot.x == 0) & (ballot.y != 0);
    return is_high ? 32 + __builtin_ctzg(ballot.y, 32) : __builtin_ctzg(ballot.x, 32);
}

BUILTIN uint sub_group_ballot_find_msb(uint4 ballot) {
    ballot &= all_lanes();
    return ballot.y != 0 ? 63 - __builtin_clzg(ballot.y, 32) : 31 - __builtin_clzg(ballot.x, 32);
}
