kernel void median(global const float *in, global float *out)
{
    int i = get_global_id(0);
    float window[9];
    for (int k = 0; k < 9; k++) {
        float next = in[i + k];
        int j = k;
        for (; j > 0 && window[j - 1] > next; j--)
            window[j] = window[j - 1];
        window[j] = next;
    }
    out[i] = window[4];
}
