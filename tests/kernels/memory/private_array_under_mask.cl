// Uniform and varying indices into one private array, with only some work-items writing.
//: launch k 77
//: int out[N] = 0 -> sum(n, 0, count, (n == i % 6 ? -i : n < i % 4 ? n + 10 : n) * (n + 1))
//: int count = 6
kernel void k(global int *out, int count) {
    int g = get_global_id(0), cells[12];
    for (int n = 0; n < count; n++) cells[n] = n;
    for (int n = 0; n < g % 4; n++) cells[n] += 10;
    cells[g % 6] = -g;
    for (int n = 0; n < count; n++) out[g] += cells[n] * (n + 1);
}
