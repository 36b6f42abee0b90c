kernel void axpy8(global const float8 *x, global const float8 *y, global float8 *out, float a)
{
    size_t i = get_global_id(0);
    out[i] = mad(a, x[i], y[i]);
}
