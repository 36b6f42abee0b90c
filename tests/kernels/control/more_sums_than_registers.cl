// The loops are divided. In the second, lanes leave at different times, and two sums feed each other.
//: launch block 19
//: int out[24 * N] = 0 -> i / N + sum(k, 0, n, a[k * 6 + i / N / 4] * b[(k * 4 + i / N % 4) * N + i % N])
//: int a[6 * 5] = hash(i) % 100
//: int b[4 * 5 * N] = hash(i + 1) % 100
//: int n = 5
kernel void block(global int *out, global const int *a, global const int *b, int n) {
    int g = get_global_id(0), size = get_global_size(0), sum[6][4];
    for (int i = 0; i < 24; i++) sum[i / 4][i % 4] = i;
    for (int k = 0; k < n; k++)
        for (int i = 0; i < 6; i++)
            for (int j = 0; j < 4; j++) sum[i][j] += a[k * 6 + i] * b[(k * 4 + j) * size + g];
    for (int i = 0; i < 24; i++) out[i * size + g] = sum[i / 4][i % 4];
}

//: launch uneven 21
//: let steps(g) = 1 + g % 4
//: let total(c, g, n) = sum(k, 0, n, (c + 2) * in[k * N + g] ^ c)
//: let nested(g) = sum(m, 0, steps(g), total(0, g, m + 1))
//: int out[18 * N] = 0 -> i / N == 17 ? steps(i % N) : i / N == 16 ? nested(i % N) : total(i / N, i % N, steps(i % N))
//: int in[4 * N] = hash(i) % 100
kernel void uneven(global int *out, global const int *in) {
    int g = get_global_id(0), size = get_global_size(0), sum[17] = {0}, k = 0;
    do {
        for (int c = 0; c < 16; c++) sum[c] += (c + 2) * in[k * size + g] ^ c;
        sum[16] += sum[0];
    } while (++k <= g % 4);
    for (int c = 0; c < 17; c++) out[c * size + g] = sum[c];
    out[17 * size + g] = k;
}
