/* Dimension 0 is the row, so neighbouring work-items are a row apart in memory. */
kernel void gemm_by_rows(global const float *a, global const float *b, global float *c, int n)
{
    int row = get_global_id(0), col = get_global_id(1);
    c[row * n + col] = 0;
    for (int k = 0; k < n; k++)
        c[row * n + col] += a[row * n + k] * b[k * n + col];
}
