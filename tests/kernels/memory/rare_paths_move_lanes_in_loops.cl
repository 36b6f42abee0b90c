// Code that is said to be rare moves its lanes one by one.
//: launch k 70
//: char a[3 * N] = 1 -> i / 3 % 4 == 1 && i % 3 != 1 ? from[(7 * (i / 3)) % N * 3 + i % 3 / 2] : 1
//: char from[3 * N] = i * 5
kernel void k(global char *a, global const char *from) {
    int g = get_global_id(0), other = 7 * g % get_global_size(0);
    if (__builtin_expect(g % 4 == 1, 0)) {
        char first = from[3 * other], second = from[3 * other + 1];
        a[3 * g] = first;
        a[3 * g + 2] = second;
    }
}
