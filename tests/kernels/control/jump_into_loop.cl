// A loop with two entries.
//: launch k 70
//: int out[N] = 0 -> 11 * (i % 4 + 1) - 10 * (i % 2)
kernel void k(global int *out) {
    int g = get_global_id(0), n = 0, total = 0;
    if (g & 1) goto middle;
    do {
        total += 10;
    middle:
        total += 1;
    } while (n++ < g % 4);
    out[g] = total;
}
