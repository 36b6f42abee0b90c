//: options -cl-std=CL3.1

typedef struct { char tag; global int *target; constant char *name; int3 extent; } record;

global int table[4] = {10, 20, 30, 40};
global long zeroed[3];
global record records[2] = {{1, table + 1, "ab", (int3)(1, 2, 3)}, {2, &table[3], "cd"}};
global int *constant last = &table[3];
const global short fixed[2] = {5, 6};
global char aligned __attribute__((aligned(256))) = 7;

int from_static(int i) {
    static global int steps[2] = {100, 200};
    return steps[i];
}

kernel void initial_values(global int *out) {
    int i = get_global_id(0);
    volatile uintptr_t address = (uintptr_t)&aligned;
    global record *r = records + i;
    int values[] = {r->tag, *r->target, r->name[1], r->extent.z, zeroed[i], last[-i], fixed[i],
                    from_static(i), aligned + address % 256};
    for (int n = 0; n < 9; n++)
        out[9 * i + n] = values[n];
}
//: launch initial_values 2
//: int out[18] = -1 -> 1, 20, 98, 3, 0, 40, 5, 100, 7, 2, 40, 100, 0, 0, 30, 6, 200, 7
