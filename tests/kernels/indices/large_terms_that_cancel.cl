// Each term of an index is near the end of an int's range. Only their sum is in the buffer.
//: launch cancel 100
//: int in[N + 2] = hash(i)
//: int out[N] = 0 -> in[i] ^ in[i + 2]
//: int up = 2147483000
//: int down = -2147483000
kernel void cancel(global const int *in, global int *out, int up, int down) {
    int i = get_global_id(0), high = i + up;
    out[high + down] = in[high + down] ^ in[high + down + 2];
}
