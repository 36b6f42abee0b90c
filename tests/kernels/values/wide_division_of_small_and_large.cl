// Some packets have only operands that fit in 31 bits, and others have one that does not.
//: launch divide 300
//: long a[N] = i % 97 == 5 ? -(hash(i) >> 2) : i % 89 == 7 ? 2147483648 : hash(i) % 2147483648
//: long b[N] = i % 150 == 149 ? -3 : i + 1
//: long q[N] = 0 -> a[i] / b[i]
//: ulong r[N] = 0 -> ulong(a[i]) % ulong(b[i])
kernel void divide(global const long *a, global const long *b, global long *q, global ulong *r) {
    size_t i = get_global_id(0);
    q[i] = a[i] / b[i];
    r[i] = (ulong)a[i] % (ulong)b[i];
}
