// What other drivers build, with no -cl-std and no pragma.
//: options -Wall -Wno-unused-variable

kernel void lenient(global int8 *out, global half *halves) {
    int i = get_global_id(0), a = i, b = 7, kept = 5;
    __builtin_prefetch(out + i, 1, 3);
    __asm__ volatile("" ::: "memory");
    __asm__ volatile(" # hides them" : "+m"(kept), "+r"(a), "+r"(b) : "r"(i));
    half h = halves[i] * 1.5h;
    out[i] = (int8)(2 < i <= 0, a, b + kept, h, __builtin_constant_p(i), ctz(8 << i),
                    get_global_linear_id(), work_group_scan_exclusive_add(1));
}
//: let seen(k, n) = k == 0 ? n <= 2 : k == 2 ? 12 : k == 3 ? 3 : k == 4 ? 0 : k == 5 ? n + 3 : n
//: launch lenient 6 local 6
//: int out[8 * N] = 9 -> seen(i % 8, i / 8)
//: ushort halves[N] = 0x4000

// A builtin that this program does not need leaves its name free.
int intel_sub_group_shuffle(int x) { return x + 1; }
kernel void own_name(global int *out) { *out = intel_sub_group_shuffle(*out); }
//: launch own_name 1
//: int out[1] = 4 -> 5
