/* Ids as CUDA programs compute them, in groups of 12. */
kernel void tiny_groups(global const float *x, global float *y, float a)
{
    int i = get_group_id(0) * get_local_size(0) + get_local_id(0);
    y[i] = a * x[i] * x[i] + sqrt(x[i]);
}
