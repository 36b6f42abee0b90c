/* Each work-item keeps a 4 by 4 block of the product in a private array. */
kernel void gemm_blocked(global const float *a, global const float *b, global float *c, int n)
{
    local float ta[64][16], tb[16][64];
    int x = get_local_id(0), y = get_local_id(1);
    int col = get_group_id(0) * 64, row = get_group_id(1) * 64;
    float sum[4][4] = {{0}};
    for (int t = 0; t < n; t += 16) {
        for (int i = 0; i < 4; i++) {
            ta[y + 16 * i][x] = a[(row + y + 16 * i) * n + t + x];
            tb[y][x + 16 * i] = b[(t + y) * n + col + x + 16 * i];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 16; k++)
            for (int i = 0; i < 4; i++)
                for (int j = 0; j < 4; j++)
                    sum[i][j] += ta[y + 16 * i][k] * tb[k][x + 16 * j];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++)
            c[(row + y + 16 * i) * n + col + x + 16 * j] = sum[i][j];
}
