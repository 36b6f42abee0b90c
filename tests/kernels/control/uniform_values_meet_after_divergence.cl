// Uniform values make a varying one where divergent paths join, also through a uniform branch.
//: launch k 90
//: int out[N] = 0 -> i % 3 == 0 ? a * 2 : i % 3 == 1 ? b : 7
//: int a = 20
//: int b = 5
kernel void k(global int *out, int a, int b) {
    int g = get_global_id(0), v = 7;
    if (g % 3 == 0) {
        v = a;
        if (a > b) v *= 2; else out[g] = -1;
    } else if (g % 3 == 1) {
        for (v = 0; v * 4 < a; v++) out[g] = v;
    }
    out[g] = v;
}
