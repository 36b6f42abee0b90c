// When no work-item takes a branch, its uniform load, division, store and loop must not happen.
//: launch k 100
//: int data[N] = i -> i + 1
//: long far = 1 << 40
//: int zero = 0
kernel void k(global int *data, long far, int zero) {
    int g = get_global_id(0);
    if (data[g] < 0) {
        data[0] = data[far] / zero;
        for (volatile int n = 0; n != 1; n += zero) data[g]++;
    }
    data[g]++;
}
