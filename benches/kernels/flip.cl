/* A transposition with no tile in local memory. */
kernel void flip(global const float *in, global float *out, int n)
{
    size_t x = get_global_id(0), y = get_global_id(1);
    out[x * n + y] = in[y * n + x];
}
