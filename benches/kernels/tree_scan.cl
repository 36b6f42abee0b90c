/* An exclusive scan of 512 elements for each group of 256, up a tree and down again. */
kernel void tree_scan(global const int *in, global int *out)
{
    local int node[512];
    int l = get_local_id(0), g = get_global_id(0), gap = 1;
    node[2 * l] = in[2 * g];
    node[2 * l + 1] = in[2 * g + 1];
    for (int active = 256; active > 0; active >>= 1, gap *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l < active)
            node[gap * (2 * l + 2) - 1] += node[gap * (2 * l + 1) - 1];
    }
    if (l == 0)
        node[511] = 0;
    for (int active = 1; active < 512; active *= 2) {
        gap >>= 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l < active) {
            int left = gap * (2 * l + 1) - 1, right = left + gap, held = node[left];
            node[left] = node[right];
            node[right] += held;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[2 * g] = node[2 * l];
    out[2 * g + 1] = node[2 * l + 1];
}
