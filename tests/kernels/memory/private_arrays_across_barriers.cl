// Private arrays, a union and a pointer into them stay apart and intact across barriers.
//: launch k 18 local 6
//: launch k 130 local 65
//: ulong out[N] = 0 -> sum(r, 0, rounds, heard(r)) * 1000 + 2 + sum(r, 0, rounds, (i + r) % 5 == 0)
//: local 4 * w
//: int rounds = 7
//: let next = i / w * w + (i + 1) % w
//: let heard(r) = (next + r) % 8 + next + r
typedef struct { uchar tag; union { uint8 all; uint lane[8]; } u; ulong grid[3][3]; } state;
kernel void k(global ulong *out, local uint *post, int rounds) {
    int g = get_global_id(0), me = get_local_id(0);
    uint primes[5] = {2, 3, 5, 7, 11};
    state s = {0};
    s.u.all = (uint8)(0, 1, 2, 3, 4, 5, 6, 7) + (uint)g;
    ulong *cell = &s.grid[g % 3][g / 3 % 3];
    for (int r = 0; r < rounds; r++) {
        post[me] = s.u.lane[(g + r) % 8];
        barrier(CLK_LOCAL_MEM_FENCE);
        *cell += post[(me + 1) % get_local_size(0)];
        primes[(g + r) % 5]++;
        s.u.all += 1;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int n = 0; n < 9; n++) out[g] += s.grid[n / 3][n % 3] * 1000;
    out[g] += primes[0];
}
