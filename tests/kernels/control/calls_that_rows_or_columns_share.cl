// A function that stays a call runs in the active lanes, whatever its arguments have in common
// along a row or down a column. Without the instruction, `fma` on doubles is such a function.
kernel void by_row(global double *out, int step) {
    int x = get_global_id(0), y = get_global_id(1);
    out[y * get_global_size(0) + x] = fma((double)get_local_id(1), (double)step, 1.0);
}
//: launch by_row 2x2 local 2x2
//: launch by_row 64x2 local 64x2
//: launch by_row 8x8 local 4x8
//: double out[N] = -1 -> 3 * (i / W % h) + 1
//: int step = 3

kernel void by_column(global double *out, int step) {
    int x = get_local_id(0), y = get_local_id(1);
    double value = -2;
    if (y % 2 == 1) value = fma((double)x, (double)step, 1.0);
    out[get_global_id(1) * get_global_size(0) + get_global_id(0)] = value;
}
//: launch by_column 2x8 local 2x4
//: launch by_column 8x8 local 4x8
//: double out[N] = -1 -> i / W % 2 == 1 ? 3 * (i % w) + 1 : -2
//: int step = 3
