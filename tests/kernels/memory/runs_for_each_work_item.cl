// The loop is vectorized in place of the work-items.
//: launch sums 7
//: int in[N * 103] = hash(i) % 1000
//: int out[N] = 0 -> sum(k, 0, 103, in[i * 103 + k])
//: int length = 103
kernel void sums(global const int *in, global int *out, int length) {
    int first = get_global_id(0) * length, sum = 0;
    for (int i = first; i < first + length; i++)
        sum += in[i];
    out[get_global_id(0)] = sum;
}
