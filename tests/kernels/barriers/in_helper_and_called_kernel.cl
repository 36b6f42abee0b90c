// A barrier in a function that is not to be inlined, reached directly and through another kernel.
//: let start = i / w * w
//: launch once 48 local 12
//: int data[N] = hash(i) % 100 -> sum(j, start, i + 1, data[j])
//: local 4 * w
//: launch twice 150 local 75
//: int data[N] = hash(i) % 100 -> sum(j, start, i + 1, data[j] * (i - j + 1))
//: local 4 * w
//: launch between_tests 48 local 12
//: int data[N] = hash(i) % 100 -> sum(j, start, i + 1, data[j]) + (i == start ? 93 : 100)
//: local 4 * w
__attribute__((noinline)) int running_total(int v, local int *shared) {
    int me = get_local_id(0);
    for (int gap = 1; gap < (int)get_local_size(0); gap *= 2) {
        shared[me] = v;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me >= gap) v += shared[me - gap];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    return v;
}
kernel void once(global int *data, local int *shared) {
    data[get_global_id(0)] = running_total(data[get_global_id(0)], shared);
}
kernel void twice(global int *data, local int *shared) {
    once(data, shared);
    data[get_global_id(0)] = running_total(data[get_global_id(0)], shared);
}
kernel void between_tests(global int *data, local int *shared) {
    int me = get_local_id(0);
    if (me == 0) data[get_global_id(0)] += 100;
    once(data, shared);
    if (me == 0) data[get_global_id(0)] -= 7;
}
