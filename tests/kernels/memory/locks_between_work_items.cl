// In lock step, a lane that waits for its turn would starve the lane that has it.
//: launch volatile_ticket 64 local 1
//: launch fenced_ticket 64 local 1
//: launch ticket_in_a_variable 64 local 1
//: launch flag_in_a_word 64 local 1
//: launch semaphore 64 local 1
//: int total[1] = 0 -> N
//: int lock[2] = 0
#define RELEASE_TICKET                                                                             \
    mem_fence(CLK_GLOBAL_MEM_FENCE);                                                               \
    if (ticket + 1 < get_global_size(0)) atomic_inc(lock + 1);                                     \
    else lock[0] = lock[1] = 0;

kernel void volatile_ticket(volatile global int *total, volatile global int *lock) {
    int ticket = atomic_inc(lock);
    while (lock[1] != ticket) {}
    *total += 1;
    RELEASE_TICKET
}

kernel void fenced_ticket(global int *total, global int *lock) {
    int ticket = atomic_inc(lock);
    do mem_fence(CLK_GLOBAL_MEM_FENCE);
    while (lock[1] != ticket);
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    *total += 1;
    RELEASE_TICKET
}

kernel void ticket_in_a_variable(volatile global int *total, volatile global int *lock) {
    int ticket = atomic_inc(lock), before = -1, now = -1;
    while (before != ticket) before = now, now = lock[1];
    *total += 1;
    RELEASE_TICKET
}

kernel void flag_in_a_word(volatile global int *total, volatile global int *lock) {
    int free;
    do free = *lock & ~1;
    while (atomic_cmpxchg(lock, free, free | 1) != free);
    *total += 1;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_and(lock, ~1);
}

kernel void semaphore(volatile global int *total, volatile global int *lock) {
    while (atomic_inc(lock) > 0) atomic_dec(lock);
    *total += 1;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_dec(lock);
}
