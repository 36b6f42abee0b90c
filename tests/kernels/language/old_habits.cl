// Inline functions with no external definition, implicit int, loose pointers and punned types.
inline int plain(int x) { return x + 1; }
inline __attribute__((noinline)) int apart(int x) { return x + 2; }
static inline int hidden(int x) { return x + 3; }
twice(int x) { return 2 * x; }
uint bits(global uint *p) { return *p; }

inline kernel void habits(global int *out, global float *data) {
    int i = get_global_id(0);
    data[i] = 1.f;
    out[i] = plain(i) + apart(i) + hidden(i) + twice(i) + (bits(data + i) >> 23);
}
//: launch habits 19
//: int out[N] = 0 -> 5 * i + 6 + 127
//: float data[N] = 0 -> 1

kernel void gcc_builtins(global float *data) {
    int i = get_global_id(0);
    data[i] = __builtin_floorf(data[i]) + __builtin_popcount(i) + __builtin_expect(i == 3, 0);
}
//: launch gcc_builtins 4
//: float data[N] = 2.5 -> 2, 3, 3, 5
