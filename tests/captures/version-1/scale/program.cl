
    kernel void scale(global float *out, global const float *in, float factor) {
        out[get_global_id(0)] = in[get_global_id(0)] * factor + BIAS;
    }
    kernel void negate(global float *p) { p[get_global_id(0)] *= -1; }
    kernel void unused(global int *p) { p[get_global_id(0)] = 1; }