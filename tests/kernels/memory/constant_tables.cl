// Constant data with padding, wide vectors and pointers. Each vector is aligned to its size.
//: launch k 30
//: long out[N] = 0 -> (i % 3 == 0 ? 11181 : i % 3 == 1 ? 200 : 263) + (i % 2 ? 30 : 104)
//: launch layout 3
//: long out[4 * N] = 0 -> i / 4 < 2 ? 5 : 6, 192, i / 4 * 192 + 128, 0
typedef struct { char key; long8 row; short3 small; } entry;
constant entry table[3] = {{1, (long8)(1, 2, 3, 4, 5, 6, 7, 8), (short3)(9, 10, 11)},
                           [2] = {.row = (long8)(-4), .key = 3}};
constant char word[3] = "hi", more[5] = {10, 20, 30};
constant long16 wide = (long16)((long8)(5), (long8)(6));
constant char *constant texts[2] = {word, more + 2};
kernel void k(global long *out) {
    constant int inner[3] = {100, 200, 300};
    int g = get_global_id(0), n = g % 3;
    out[g] = table[n].key + 10 * table[n].row.s7 + 1000 * table[n].small.z + *texts[g % 2] + inner[n];
}
kernel void layout(global long *out) {
    int g = get_global_id(0);
    volatile uintptr_t row = (uintptr_t)&table[g].row, all = (uintptr_t)&wide;
    out[4 * g] = ((constant long *)&wide)[g * 7];
    out[4 * g + 1] = sizeof(entry);
    out[4 * g + 2] = (constant char *)&table[g].small - (constant char *)table;
    out[4 * g + 3] = row % sizeof(long8) + all % sizeof(long16);
}
