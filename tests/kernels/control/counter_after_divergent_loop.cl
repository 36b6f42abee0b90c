// A counter is uniform inside a loop that work-items leave one by one, and varying after it.
//: launch k 150
//: launch k 26 local 13
//: int limits[N] = hash(i) % 12
//: int table[10] = 100 * i
//: int out[N] = 0 -> table[min(limits[i], 9)] + (1 << min(limits[i], 9))
kernel void k(global const int *limits, global const int *table, global int *out) {
    int n = 0, power = 1;
    for (; n < 9; n++, power *= 2)
        if (n == limits[get_global_id(0)]) break;
    out[get_global_id(0)] = table[n] + power;
}
