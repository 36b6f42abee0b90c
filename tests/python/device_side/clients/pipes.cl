typedef struct { int key; char tag[3]; float4 rest; } Record;

kernel void put_ids(write_only pipe int out, int first, global int *statuses) {
    int value = first + get_global_id(0);
    statuses[get_global_id(0)] = write_pipe(out, &value);
}

// A work-item that finds the pipe empty leaves -1.
kernel void take(read_only pipe int in, global int *values) {
    int value = -1;
    read_pipe(in, &value);
    values[get_global_id(0)] = value;
}

kernel void take_in_order(read_only pipe int in, global int *values, int count) {
    for (int i = 0; i < count; i++)
        if (read_pipe(in, values + i)) values[i] = -1;
}

kernel void measure(read_only pipe int in, write_only pipe int other, global int *out) {
    vstore4((int4)(get_pipe_num_packets(in), get_pipe_max_packets(in), get_pipe_num_packets(other),
                   get_pipe_max_packets(other)), 0, out);
}

kernel void put_records(write_only pipe Record out, global int *statuses) {
    int i = get_global_id(0);
    Record record = {i, {i, 2, 3}, (float4)(i, 1, 2, 3 * i)};
    statuses[i] = write_pipe(out, &record);
}

kernel void sum_records(read_only pipe Record in, global int *sums) {
    Record it;
    if (read_pipe(in, &it) == 0) sums[it.key] = it.tag[0] + it.tag[2] + it.rest.x + it.rest.w;
}

// Work-item i asks for counts[i] packets, which it fills from the last to the first.
kernel void put_runs(write_only pipe int out, global const int *counts, global int *granted) {
    int i = get_global_id(0);
    reserve_id_t id = reserve_write_pipe(out, counts[i]);
    granted[i] = is_valid_reserve_id(id);
    if (!granted[i]) return;
    for (int k = counts[i] - 1; k >= 0; k--) {
        int value = 1000 * i + k;
        write_pipe(out, id, k, &value);
    }
    commit_write_pipe(out, id);
}

kernel void take_pairs(read_only pipe int in, global int *values) {
    reserve_id_t id = reserve_read_pipe(in, 2);
    if (!is_valid_reserve_id(id)) return;
    for (int k = 0; k < 2; k++) read_pipe(in, id, k, values + 2 * get_global_id(0) + k);
    commit_read_pipe(in, id);
}

kernel void commit_backwards(write_only pipe int out, global int *statuses) {
    reserve_id_t ids[3];
    for (int k = 0; k < 3; k++) ids[k] = reserve_write_pipe(out, 1);
    statuses[0] = write_pipe(out, ids[0], 1, statuses);
    statuses[1] = is_valid_reserve_id(CLK_NULL_RESERVE_ID);
    for (int k = 2; k >= 0; k--) {
        write_pipe(out, ids[k], 0, &k);
        commit_write_pipe(out, ids[k]);
    }
}

#define TOGETHER(scope, size, index)                                                               \
    kernel void scope##_put(write_only pipe int out) {                                             \
        int value = get_global_id(0);                                                              \
        reserve_id_t id = scope##_reserve_write_pipe(out, size);                                   \
        if (!is_valid_reserve_id(id)) return;                                                      \
        write_pipe(out, id, index, &value);                                                        \
        scope##_commit_write_pipe(out, id);                                                        \
    }                                                                                              \
    kernel void scope##_take(read_only pipe int in, global int *values) {                          \
        reserve_id_t id = scope##_reserve_read_pipe(in, size);                                     \
        if (!is_valid_reserve_id(id)) return;                                                      \
        read_pipe(in, id, index, values + get_global_id(0));                                       \
        scope##_commit_read_pipe(in, id);                                                          \
    }
TOGETHER(work_group, get_local_size(0), get_local_id(0))
TOGETHER(sub_group, get_sub_group_size(), get_sub_group_local_id())
