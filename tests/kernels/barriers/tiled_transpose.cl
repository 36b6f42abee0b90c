// Rows that do not fill a packet, and tiles that hang over the edge of the data.
//: launch k 24x16 local 8x8
//: launch k 25x15 local 5x5
//: short in[21 * 13] = i
//: short out[21 * 13] = 0 -> in[i % 13 * 21 + i / 13]
kernel void k(global const short *in, global short *out) {
    local short tile[8][9];
    int lx = get_local_id(0), ly = get_local_id(1), x = get_global_id(0), y = get_global_id(1);
    if (x < 21 && y < 13) tile[ly][lx] = in[y * 21 + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    int row = x - lx + ly, column = y - ly + lx;
    if (row < 21 && column < 13) out[row * 13 + column] = tile[lx][ly];
}
