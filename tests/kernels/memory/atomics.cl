// Lanes of one packet hit the same address, and idle lanes hit none.
//: launch k 300 local 100
//: launch k 21 local 7
//: uchar keys[N] = hash(i) % 5
//: uint bins[5] = 0 -> sum(j, 0, N, keys[j] == i)
//: uint tickets[2] = 0 -> N - sum(j, 0, N, keys[j] == 0), sum(t, 0, N - sum(j, 0, N, keys[j] == 0), t * t)
kernel void k(global const uchar *keys, global uint *bins, global uint *tickets) {
    local uint own[5];
    uint l = get_local_id(0), key = keys[get_global_id(0)];
    if (l < 5) own[l] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&own[key]);
    if (key != 0) {
        uint ticket = atomic_inc(&tickets[0]);
        atomic_add(&tickets[1], ticket * ticket);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (l < 5) atomic_add(&bins[l], own[l]);
}
