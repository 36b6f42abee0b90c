// Code that was specialized for one value does not serve the next.
//: let expected = sum(n, 0, count, n * i)
//: launch k 64
//: int out[N] = 0 -> expected
//: int count = 4
//: launch k 64
//: int out[N] = 0 -> expected
//: int count = 0
kernel void k(global int *out, int count) {
    for (int n = 0; n < count; n++) out[get_global_id(0)] += n * (int)get_global_id(0);
}
