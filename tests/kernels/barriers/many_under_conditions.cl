// Each step that runs moves the values on by one work-item.
//: launch k 48 local 24
//: int a[N] = i -> i - i % w + (i % w + 6) % w
//: int steps = 0x2d5
#define STEP(n)                                                                                    \
    if (steps >> n & 1) {                                                                          \
        tile[n][l] = x;                                                                            \
        barrier(CLK_LOCAL_MEM_FENCE);                                                              \
        x = tile[n][(l + 1) % 24];                                                                 \
    }

kernel void k(global int *a, int steps) {
    local int tile[10][24];
    int l = get_local_id(0), x = a[get_global_id(0)];
    STEP(0) STEP(1) STEP(2) STEP(3) STEP(4) STEP(5) STEP(6) STEP(7) STEP(8) STEP(9)
    a[get_global_id(0)] = x;
}
