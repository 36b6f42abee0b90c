//: options -cl-std=CL3.0

// Every count from none to all bits, at the highest offset that it allows and at half of that.
kernel void fields(global uint *in, global uint4 *out, global uchar4 *narrow) {
    uint i = get_global_id(0), count = i / 2, offset = (32 - count) >> (i & 1), x = in[i];
    out[i] = (uint4)(bitfield_insert(x, ~x, offset, count), bitfield_extract_signed(x, offset, count),
                     bitfield_extract_unsigned(x, offset, count), bit_reverse(x));
    narrow[i] = as_uchar4(bitfield_extract_signed(as_uchar4(x), offset / 4, count / 4));
}
//: let count(n) = n / 2
//: let offset(n) = (32 - count(n)) >> (n & 1)
//: let field(x, at, bits) = x >> at & ((1 << bits) - 1)
//: let signed(x, bits) = bits == 0 ? 0 : x - (x >> (bits - 1) << bits)
//: let result(k, x, at, bits) =
//:   k == 0 ? x ^ (field(x, at, bits) ^ field(~x, 0, bits)) << at :
//:   k == 1 ? signed(field(x, at, bits), bits) : k == 2 ? field(x, at, bits) :
//:   sum(j, 0, 32, (x >> j & 1) << (31 - j))
//: launch fields 66
//: uint in[N] = hash(i)
//: uint out[4 * N] = 0 -> result(i % 4, in[i / 4], offset(i / 4), count(i / 4))
//: uchar narrow[4 * N] = 0 -> result(1, in[i / 4] >> i % 4 * 8, offset(i / 4) / 4, count(i / 4) / 4)

kernel void dots(global uchar4 *a, global uchar4 *b, global int4 *out) {
    size_t i = get_global_id(0);
    out[i] = (int4)(dot(a[i], b[i]), dot(as_char4(a[i]), b[i]),
                    dot_4x8packed_ss_int(as_uint(a[i]), as_uint(b[i])),
                    dot_acc_sat_4x8packed_us_int(as_uint(a[i]), as_uint(b[i]), INT_MAX - 100));
}
//: launch dots 40
//: uchar a[4 * N] = hash(i)
//: uchar b[4 * N] = hash(i + 999)
//: int out[4 * N] = 0 -> sum(j, i, i + 4, a[j] * b[j]), sum(j, i - 1, i + 3, char(a[j]) * b[j]),
//:   sum(j, i - 2, i + 2, char(a[j]) * char(b[j])),
//:   min(0x7fffffff, 0x7fffffff - 100 + sum(j, i - 3, i + 1, a[j] * char(b[j])))
