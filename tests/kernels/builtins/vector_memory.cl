// Loads and stores need only an element's alignment, and touch no element beyond their own.
kernel void triples(constant short *in, global short *out) {
    size_t i = get_global_id(0);
    short copy[4];
    vstore3(vload3(i, in + 1).zyx, 0, copy + 1);
    vstore3(vload3(0, copy + 1), i, out + 1);
}
//: launch triples 37
//: short in[3 * N + 1] = i
//: short out[3 * N + 2] = -1 -> i == 0 || i > 3 * N ? -1 : (i - 1) / 3 * 3 + 3 - (i - 1) % 3

kernel void wide(global float *in, global float *out) {
    size_t i = get_global_id(0);
    vstore16(vload16(i, in + 1) * 2, i, out + 3);
}
//: launch wide 19
//: float in[16 * N + 1] = i
//: float out[16 * N + 3] = -1 -> i < 3 ? -1 : 2 * (i - 2)

// Aligned triples of half are four elements apart.
kernel void half_triples(global half *in, global half *out) {
    size_t i = get_global_id(0);
    vstorea_half3(vload_half3(i, in), i, out);
}
//: launch half_triples 20
//: ushort in[3 * N] = hash(i) % 0x7c01
//: ushort out[4 * N] = 1 -> i % 4 == 3 ? 1 : in[i / 4 * 3 + i % 4]

// Results through pointers reach each element, in each address space.
kernel void parts(global float4 *v, global float4 *whole) {
    size_t i = get_global_id(0);
    v[i] = fract(v[i], whole + i);
}
//: launch parts 9
//: float v[4 * N] = i - 9.75 -> 0.25
//: float whole[4 * N] = 0 -> i - 10

kernel void copies(global int2 *in, global int2 *out) {
    local int2 tile[12];
    size_t first = get_group_id(0) * 24;
    event_t event = async_work_group_strided_copy(tile, in + first, 12, 2, 0);
    wait_group_events(1, &event);
    tile[get_local_id(0)] += 1000;
    barrier(CLK_LOCAL_MEM_FENCE);
    event = async_work_group_copy(out + first / 2, tile, 12, 0);
    wait_group_events(1, &event);
}
//: launch copies 36 local 12
//: int in[4 * N] = i
//: int out[2 * N] = 0 -> 1000 + i / 2 * 4 + i % 2
