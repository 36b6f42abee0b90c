kernel void chunk_sums(global const int *in, global int *out, int length)
{
    int first = get_global_id(0) * length, sum = 0;
    for (int i = first; i < first + length; i++)
        sum += in[i];
    out[get_global_id(0)] = sum;
}
