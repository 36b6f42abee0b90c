// Constant data with padding, wide vectors and pointers.
//: launch k 30
//: long out[N] = 0 -> (i % 3 == 0 ? 11081 : i % 3 == 1 ? 0 : -37) + (i % 2 ? 30 : 104)
typedef struct { char key; long8 row; short3 small; } entry;
constant entry table[3] = {{1, (long8)(1, 2, 3, 4, 5, 6, 7, 8), (short3)(9, 10, 11)},
                           [2] = {.row = (long8)(-4), .key = 3}};
constant char word[3] = "hi", more[5] = {10, 20, 30};
constant char *constant texts[2] = {word, more + 2};
kernel void k(global long *out) {
    int g = get_global_id(0), n = g % 3;
    out[g] = table[n].key + 10 * table[n].row.s7 + 1000 * table[n].small.z + *texts[g % 2];
}
