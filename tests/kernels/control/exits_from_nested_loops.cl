// Work-items leave two loops at once, by goto and by return, while others stay.
//: launch k 200
//: int out[N] = -1 -> find(0)
//: let find(n) = n == 30 ? 0 : n == i % 47 ? 1000 + n : n * n == i ? -1 : find(n + 1)
kernel void k(global int *out) {
    int g = get_global_id(0), result = 0, a, b;
    for (a = 0; a < 5; a++)
        for (b = 0; b < 6; b++) {
            int n = a * 6 + b;
            if (n == g % 47) goto found;
            if (n * n == g) return;
        }
    goto done;
found:
    result = 1000 + a * 6 + b;
done:
    out[g] = result;
}
