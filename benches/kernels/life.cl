/* A flat range over a torus. */
kernel void life(global const int *in, global int *out, int w, int h)
{
    size_t id = get_global_id(0);
    int x = id % w, y = id / w, alive = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            alive += in[(y + dy + h) % h * w + (x + dx + w) % w];
    out[id] = alive == 3 || (alive == 4 && in[id]);
}
