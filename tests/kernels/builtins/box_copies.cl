// Takes a box of 3 x 2 x 2 pairs out of 2 planes of 4 x 5, and spreads it in rows of 4 pairs.
kernel void boxes(global const short *in, global short *out) {
    local short box[24];
    event_t done = async_work_group_copy_3D3D(box, 0, in, 6, 4, 3, 2, 2, 5, 20, 3, 6, 0);
    async_work_group_copy_fence(CLK_LOCAL_MEM_FENCE);
    done = async_work_group_copy_2D2D(out, 1, box, 0, 4, 3, 4, 3, 4, done);
    wait_group_events(1, &done);
}
//: launch boxes 5 local 5
//: short in[80] = i
//: short out[32] = -1 -> i % 8 < 2 ? -1 : 10 + i / 16 * 40 + i / 8 % 2 * 10 + i % 8
