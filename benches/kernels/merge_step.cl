/* One pass of a bitonic sort in global memory. */
kernel void merge_step(global const int *in, global int *out, uint gap, uint run)
{
    uint t = get_global_id(0), low = 2 * t - (t & (gap - 1)), high = low + gap;
    int a = in[low], b = in[high];
    bool swap = (a > b) == ((low & run) == 0);
    out[low] = swap ? b : a;
    out[high] = swap ? a : b;
}
