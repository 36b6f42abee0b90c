// The first packet's update of a uniform value must not be seen by the packets after it.
//: launch k 400 local 200
//: launch k 20x18 local 10x9
//: uint out[N] = 0 -> sum(r, 0, rounds, (base(r) + i) * (r + 1))
//: int rounds = 5
//: let base(r) = r == 0 ? 7 : base(r - 1) * 3 + 1
kernel void k(global uint *out, int rounds) {
    size_t g = get_global_id(1) * get_global_size(0) + get_global_id(0);
    uint base = 7;
    for (int r = 0; r < rounds; r++) {
        out[g] += (base + g) * (r + 1);
        base = base * 3 + 1;
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}
