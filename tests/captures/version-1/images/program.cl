
    kernel void images(read_only image2d_t in, sampler_t sampler, write_only image2d_array_t out,
                       read_only image1d_buffer_t line) {
        int x = get_global_id(0), y = get_global_id(1);
        float4 colour = read_imagef(in, sampler, (float2)(x, y) / 4 + 0.0625f);
        write_imagef(out, (int4)(x, y, 1, 0), colour + read_imagef(line, x));
    }