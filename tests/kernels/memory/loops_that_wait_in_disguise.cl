// Each looks like a retry, a ticket or a counted loop, and waits for an earlier work-item.
//: launch exchange_for_a_turn 16 local 16
//: int turn[1] = 0 -> 16
//: int mine[N] = i
kernel void exchange_for_a_turn(volatile global int *turn, global int *mine) {
    int i = get_global_id(0);
    while (atomic_cmpxchg(turn, mine[i], -1) != mine[i]) {}
    atomic_xchg(turn, i + 1);
}

//: launch exchange_as_a_lock 16 local 16
//: int lock[1] = 0
//: int total[1] = 0 -> 16
//: int out[N] = 0 -> i * i
kernel void exchange_as_a_lock(volatile global int *lock, volatile global int *total, global int *out) {
    int i = get_global_id(0), old;
    do { old = *lock; } while (atomic_cmpxchg(lock, old, 1) != 0);
    *total += 1;
    atomic_xchg(lock, 0);
    out[i] = i * i;
}

//: launch flag_in_an_array 16 local 16
//: int f[17] = i == 0 -> 1
//: int n = 1
kernel void flag_in_an_array(volatile global int *f, int n) {
    int i = get_global_id(0); int seen[8] = {0};
    do { for (int j = 0; j < n; j++) seen[j] = f[i + j]; } while (!seen[n - 1]);
    f[i + 1] = 1;
}

//: launch counter_without_a_bound 16 local 16
//: int f[17] = i == 0 -> 1
//: int abort[4] = 0
kernel void counter_without_a_bound(volatile global int *f, global int *abort) {
    int i = get_global_id(0);
    for (uint j = 0; !f[i]; j++) if (abort[j & 3]) return;
    f[i + 1] = 1;
}

//: launch increment_as_a_lock 16 local 16
//: long lock[1] = 0
//: int total[1] = 0 -> 16
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
kernel void increment_as_a_lock(volatile global long *lock, volatile global int *total) {
    while (atom_inc(lock) > 0) {}
    *total += 1;
    atom_xchg(lock, 0);
}
