// The first lane of a packet is idle, and its index has wrapped.
//: launch k 512
//: let at(x, m) = uint(x * m) < n ? uint(x * m) + 1 : 0
//: uint a[N] = 9 -> at(i, 2654435761)
//: uint b[N] = 9 -> at(i + 3, 0x40000001)
//: uint c[N] = 9 -> at(i + 1, 0x10000000)
//: uint table[1024] = i + 1
//: uint n = 1024
kernel void k(global uint *a, global uint *b, global uint *c, global const uint *table, uint n) {
    uint g = get_global_id(0), h = g * 2654435761u;
    a[g] = h < n ? table[h] : 0;
    h = (g + 3) * 0x40000001u;
    b[g] = h < n ? table[h] : 0;
    h = (g + 1) << 28;
    c[g] = h < n ? table[h] : 0;
}
