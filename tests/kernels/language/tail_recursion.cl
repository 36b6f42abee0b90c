int gcd(int a, int b) { return b ? gcd(b, a % b) : a; }

uint factorial(uint n) {
    if (n < 2) return 1;
    uint smaller = n - 1;
    return n * factorial(smaller);
}

int is_odd(int n);
int is_even(int n) { return n == 0 ? 1 : is_odd(n - 1); }
int is_odd(int n) { return n == 0 ? 0 : is_even(n - 1); }

// The check must survive the passes that make the loop.
void count_down(global int *steps, int n) {
    if (n == 9) __builtin_unreachable();
    if (n == 0) return;
    ++*steps;
    count_down(steps, n - 1);
}

kernel void recur(global int4 *out) {
    int i = get_global_id(0);
    out[i] = (int4)(gcd(12, i), factorial(i), is_even(10001 * i), 0);
    count_down((global int *)(out + i) + 3, i);
}
//: let gcd(a, b) = b == 0 ? a : gcd(b, a % b)
//: let factorial(n) = n < 2 ? 1 : n * factorial(n - 1)
//: let seen(k, n) = k == 0 ? gcd(12, n) : k == 1 ? factorial(n) : k == 2 ? 1 - n % 2 :
//:   n < 9 ? n : n - 9
//: launch recur 12
//: int out[4 * N] = -1 -> seen(i % 4, i / 4)
