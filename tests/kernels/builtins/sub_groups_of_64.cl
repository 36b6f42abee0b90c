// The second sub-group of each group has 36 lanes.
//: let lane(n) = n % w % 64
//: let size(n) = n % w < 64 ? 64 : 36

__attribute__((intel_reqd_sub_group_size(64))) kernel void wide(global uint8 *out) {
    uint i = get_global_id(0), lane = get_sub_group_local_id();
    uint4 ballot = sub_group_ballot(lane >= 33);
    uint first = 0;
    if (lane >= 34) first = sub_group_broadcast_first(lane);
    out[i] = (uint8)(sub_group_reduce_add(1u), ballot.y, sub_group_ballot_inclusive_scan(ballot),
                     sub_group_ballot_find_lsb(ballot) + 100 * sub_group_ballot_find_msb(ballot),
                     sub_group_any(lane == 40) != 0, first, get_sub_group_eq_mask().y,
                     sub_group_shuffle(i, 35));
}
//: let seen(k, n) = k == 0 ? size(n) : k == 1 ? (1 << size(n) - 32) - 2 :
//:   k == 2 ? max(0, lane(n) - 32) : k == 3 ? 33 + 100 * (size(n) - 1) : k == 4 ? size(n) == 64 :
//:   k == 5 ? 34 * (lane(n) >= 34) : k == 6 ? (1 << lane(n)) >> 32 : n - lane(n) + 35
//: launch wide 200 local 100
//: uint out[8 * N] = 7 -> seen(i % 8, i / 8)
