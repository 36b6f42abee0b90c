// Integer functions on every pair of some edge values and on irregular ones, against arithmetic
// that cannot overflow.
#define FUNCTIONS(T)                                                                               \
    kernel void on_##T(global T *a, global T *b, global T *c, global T *out) {                     \
        size_t i = get_global_id(0), n = get_global_size(0);                                       \
        T x = a[i], y = b[i], z = c[i];                                                            \
        T results[] = {add_sat(x, y), sub_sat(x, y),    hadd(x, y),      rhadd(x, y),              \
                       mul_hi(x, y),  mad_sat(x, y, z), mad_hi(x, y, z), abs_diff(x, y),           \
                       abs(x),        rotate(x, y),     popcount(x),     clz(x),                   \
                       ctz(x),        clamp(x, min(y, z), max(y, z))};                             \
        for (int k = 0; k < 14; k++) out[k * n + i] = results[k];                                  \
    }
FUNCTIONS(char)
FUNCTIONS(ushort)
FUNCTIONS(int)
FUNCTIONS(uint)
FUNCTIONS(long)
FUNCTIONS(ulong)

//: options -cl-std=CL3.0
//: let edge(k) = k == 0 ? 0 : k == 1 ? 1 : k == 2 ? -1 : k == 3 ? lo : k == 4 ? hi : hi / 2 + 1
//: let pick(k, seed) = i < 36 ? edge(k % 6) : hash(i + seed) >> (i % 3 * bits / 3)
//: let sat(v) = min(max(v, lo), hi)
//: let raw(v) = v & ((1 << bits) - 1)
//: let high(x, y) = (x * (y >> 32) + (x * (y & 0xffffffff) >> 32)) >> (bits - 32)
//: let product_hi(x, y) = bits < 64 ? x * y >> bits : high(x, y)
//: let fused(x, y, z) = lo == 0 && product_hi(x, y) != 0 ? hi : sat(x * y + z)
//: let result(k, x, y, z) =
//:   k == 0 ? sat(x + y) : k == 1 ? sat(x - y) : k == 2 ? (x + y) >> 1 : k == 3 ? (x + y + 1) >> 1 :
//:   k == 4 ? product_hi(x, y) : k == 5 ? fused(x, y, z) : k == 6 ? product_hi(x, y) + z :
//:   k == 7 ? max(x, y) - min(x, y) : k == 8 ? max(x, -x) :
//:   k == 9 ? raw(x) << (y & (bits - 1)) | raw(x) >> (bits - (y & (bits - 1))) :
//:   k == 10 ? sum(j, 0, bits, x >> j & 1) : k == 11 ? sum(j, 0, bits, raw(x) >> j == 0) :
//:   k == 12 ? sum(j, 0, bits, (x & ((2 << j) - 1)) == 0) : min(max(x, min(y, z)), max(y, z))
//: let expected = result(i / N, a[i % N], b[i % N], c[i % N])

//: launch on_char 75
//: let bits = 8
//: let lo = -128
//: let hi = 127
//: char a[N] = pick(i, 0)
//: char b[N] = pick(i / 6, 100)
//: char c[N] = pick(i / 2, 200)
//: char out[14 * N] = 0 -> expected

//: launch on_ushort 75
//: let bits = 16
//: let lo = 0
//: let hi = 0xffff
//: ushort a[N] = pick(i, 0)
//: ushort b[N] = pick(i / 6, 100)
//: ushort c[N] = pick(i / 2, 200)
//: ushort out[14 * N] = 0 -> expected

//: launch on_int 75
//: let bits = 32
//: let lo = -0x80000000
//: let hi = 0x7fffffff
//: int a[N] = pick(i, 0)
//: int b[N] = pick(i / 6, 100)
//: int c[N] = pick(i / 2, 200)
//: int out[14 * N] = 0 -> expected

//: launch on_uint 75
//: let bits = 32
//: let lo = 0
//: let hi = 0xffffffff
//: uint a[N] = pick(i, 0)
//: uint b[N] = pick(i / 6, 100)
//: uint c[N] = pick(i / 2, 200)
//: uint out[14 * N] = 0 -> expected

//: launch on_long 75
//: let bits = 64
//: let lo = -0x8000000000000000
//: let hi = 0x7fffffffffffffff
//: long a[N] = pick(i, 0)
//: long b[N] = pick(i / 6, 100)
//: long c[N] = pick(i / 2, 200)
//: long out[14 * N] = 0 -> expected

//: launch on_ulong 75
//: let bits = 64
//: let lo = 0
//: let hi = 0xffffffffffffffff
//: ulong a[N] = pick(i, 0)
//: ulong b[N] = pick(i / 6, 100)
//: ulong c[N] = pick(i / 2, 200)
//: ulong out[14 * N] = 0 -> expected
