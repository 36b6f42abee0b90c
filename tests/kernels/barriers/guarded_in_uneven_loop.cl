// Work-items leave the loop at different rounds, but its barriers run only while all are in it.
//: launch k 48 local 16
//: launch k 140 local 70
//: uint data[N] = hash(i) -> after(i, rounds + i % w % 5)
//: local 4 * w
//: int rounds = 3
//: let step(g, r) = after(g, r) * 3 + r
//: let after(g, n) = n == 0 ? data[g]
//:   : uint(step(g, n - 1) ^ (n <= rounds ? step(g / w * w + (g + n) % w, n - 1) : 0))
kernel void k(global uint *data, local uint *ring, int rounds) {
    int me = get_local_id(0);
    uint v = data[get_global_id(0)];
    for (int r = 0; r < rounds + me % 5; r++) {
        v = v * 3 + r;
        if (r < rounds) {
            ring[me] = v;
            barrier(CLK_LOCAL_MEM_FENCE);
            v ^= ring[(me + r + 1) % get_local_size(0)];
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    }
    data[get_global_id(0)] = v;
}
