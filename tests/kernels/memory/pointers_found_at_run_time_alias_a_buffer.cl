// Disjoint arguments say nothing of a pointer that comes from memory or from an integer.
//: launch through_memory 96
//: launch through_integer 96
//: int values[N] = 0 -> 11
//: int seen[N] = 0 -> 11
//: ulong places[N] = 0
kernel void through_memory(global int *values, global int *seen, global ulong *places) {
    size_t g = get_global_id(0);
    global int *global volatile *place = (global int *global volatile *)(places + g);
    *place = values + g;
    global int *found = *place;
    *place = 0;
    values[g] = 1;
    *found += 10;
    seen[g] = values[g];
}

kernel void through_integer(global int *values, global int *seen, global ulong *places) {
    size_t g = get_global_id(0);
    global int *found = (global int *)((ulong)(values + g) ^ places[g]);
    values[g] = 1;
    *found += 10;
    seen[g] = values[g];
}
