//: options -cl-std=CL3.0

// A dimension that is known only at run time, and one that does not exist.
kernel void by_dimension(global ulong4 *out) {
    size_t i = get_global_linear_id();
    uint d = i % 5;
    out[i] = (ulong4)(get_global_id(d), get_local_id(d), get_num_groups(d),
                      get_global_size(3) + get_group_id(7));
}
//: launch by_dimension 6x4x2 local 3x2x2 offset 10x20x30
//: let place(n) = n % 5 == 0 ? n % W : n % 5 == 1 ? n / W % H : n % 5 == 2 ? n / W / H : 0
//: let of(d, x, y, z, other) = d == 0 ? x : d == 1 ? y : d == 2 ? z : other
//: ulong out[4 * N] = 99 -> place(i / 4) + of(i / 4 % 5, X, Y, Z, 0),
//:   place(i / 4) % of(i / 4 % 5, w, h, d, 1), of(i / 4 % 5, 2, 2, 1, 1), 1

int space_of(int *p) { return (to_global(p) != 0) + 2 * (to_local(p) != 0) + 4 * (to_private(p) != 0); }

kernel void spaces(global int *out, local int *shared) {
    size_t i = get_global_id(0);
    int own = 0, *pointers[] = {out + i, shared + get_local_id(0), &own};
    out[i] = space_of(pointers[i % 3]);
}
//: launch spaces 36 local 18
//: int out[N] = 0 -> 1, 2, 4
//: local 72
