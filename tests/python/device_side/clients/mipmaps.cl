#pragma OPENCL EXTENSION cl_khr_mipmap_image : enable
#pragma OPENCL EXTENSION cl_khr_mipmap_image_writes : enable

// A texel holds 1000 times its level, 100 times its row, and its column. No level 9 exists.
kernel void paint(write_only image2d_t image) {
    int2 at = (int2)(get_global_id(0) % 16, get_global_id(0) / 16);
    for (int level = 0; level < 10; level++)
        write_imagef(image, at, level, (float4)(1000 * level + 100 * at.y + at.x));
}

kernel void by_level(read_only image2d_t image, sampler_t sampler, global float *lods) {
    size_t i = get_global_id(0);
    lods[i] = read_imagef(image, sampler, (float2)(0.7f, 0.3f), lods[i]).x;
}

kernel void by_gradient(read_only image2d_t image, sampler_t sampler, global float *steps) {
    size_t i = get_global_id(0);
    float2 along_x = (float2)(steps[i], 0), along_y = (float2)(0, 0.001f);
    steps[i] = read_imagef(image, sampler, (float2)0, along_x, along_y).x +
               get_image_num_mip_levels(image);
}
