kernel void collatz(global int *out)
{
    ulong x = get_global_id(0) + 1;
    int steps = 0;
    for (; x != 1; steps++)
        x = x & 1 ? 3 * x + 1 : x / 2;
    out[get_global_id(0)] = steps;
}
