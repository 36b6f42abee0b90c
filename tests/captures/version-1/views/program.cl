
    typedef struct { int shift; float scale; } Settings;
    kernel void views(global float *whole, global float *part, global float *again,
                      global int *none, local float *shared, Settings settings) {
        int g = get_global_id(0), l = get_local_id(0);
        shared[l] = part[g] = g * settings.scale + settings.shift + (none == 0);
        barrier(CLK_LOCAL_MEM_FENCE);
        whole[g] = again[128 + g] + shared[7 - l];
    }