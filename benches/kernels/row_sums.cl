/* A group for each row, and a reduction whose active work-items are interleaved. */
kernel void row_sums(global const double *in, global double *out, int columns, local double *part)
{
    int l = get_local_id(0);
    global const double *row = in + get_group_id(0) * columns;
    double sum = 0;
    for (int i = l; i < columns; i += get_local_size(0))
        sum += row[i] * row[i];
    part[l] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int s = 1; s < get_local_size(0); s *= 2) {
        if (l % (2 * s) == 0)
            part[l] += part[l + s];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (l == 0)
        out[get_group_id(0)] = part[0];
}
