// Whole structs are copied between address spaces, by only some work-items.
//: launch k 45
//: int in[5 * N] = i
//: int out[5 * N] = -1 -> i / 5 % 3 == 0 ? -1 : in[5 * (N - 1 - i / 5) + i % 5] + (i % 5 == i / 5 % 4)
typedef struct { int counts[4], tag; } record;
kernel void k(global const record *in, global record *out) {
    int g = get_global_id(0);
    if (g % 3 == 0) return;
    record mine = in[get_global_size(0) - 1 - g];
    mine.counts[g % 4]++;
    out[g] = mine;
}
