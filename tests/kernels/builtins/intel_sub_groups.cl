// With no -cl-std, as programs for Intel's drivers are built.
#define LANES __attribute__((intel_reqd_sub_group_size(8)))
//: let lane(n) = n % 8
//: let start(n) = n - lane(n)

LANES kernel void shuffles(global int8 *out) {
    int i = get_global_id(0), lane = get_sub_group_local_id();
    out[i] = (int8)(intel_sub_group_shuffle((float3)(0, 0, i), 7 - lane).z,
                    intel_sub_group_shuffle_xor((long)i, 3),
                    intel_sub_group_shuffle_down(i, i + 100, 3),
                    intel_sub_group_shuffle_up((short2)(i + 100), (short2)i, lane % 2 * 4).y,
                    intel_sub_group_reduce_min((char)(3 - lane)),
                    intel_sub_group_scan_exclusive_add((ushort)2),
                    intel_sub_group_broadcast((uchar4)i, 5).w, sub_group_reduce_add(lane));
}
//: let up(n) = n % 2 == 0 ? n : lane(n) < 4 ? n + 104 : n - 4
//: let seen(k, n) = k == 0 ? n ^ 7 : k == 1 ? n ^ 3 : k == 2 ? (lane(n) < 5 ? n + 3 : n + 95) :
//:   k == 3 ? up(n) : k == 4 ? -4 : k == 5 ? 2 * lane(n) : k == 6 ? start(n) + 5 : 28
//: launch shuffles 32 local 16
//: int out[8 * N] = 0 -> seen(i % 8, i / 8)

// Each sub-group reverses the four runs of its 32 elements, by way of local memory.
LANES kernel void blocks(global uint *wide, global uchar *narrow) {
    local ulong scratch[64];
    size_t first = 4 * (get_global_id(0) - get_sub_group_local_id());
    local ulong *own = scratch + 32 * get_sub_group_id();
    intel_sub_group_block_prefetch_ui4(wide + first);
    intel_sub_group_block_write_ul4(own, convert_ulong4(intel_sub_group_block_read4(wide + first)));
    intel_sub_group_block_write4(wide + first,
                                 convert_uint4(intel_sub_group_block_read_ul4(own)).wzyx);
    intel_sub_group_block_write_uc2(narrow + first / 2,
                                    intel_sub_group_block_read_uc2(narrow + first / 2).yx);
}
//: launch blocks 32 local 16
//: uint wide[4 * N] = hash(i) -> wide[i ^ 24]
//: uchar narrow[2 * N] = i -> i ^ 8
