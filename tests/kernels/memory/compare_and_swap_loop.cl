// In each round one lane of a packet wins, and the others try again.
//: launch k 99 local 33
//: uint product[1] = 1 -> times(N)
//: let times(n) = n == 0 ? 1 : uint(times(n - 1) * (2 * n + 1))
kernel void k(global uint *product) {
    uint guess, seen = 0;
    do {
        guess = seen;
        seen = atomic_cmpxchg(product, guess, guess * (2 * (uint)get_global_id(0) + 3));
    } while (seen != guess);
}
