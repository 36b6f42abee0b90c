#define QUEUE get_default_queue()
#define LATER CLK_ENQUEUE_FLAGS_WAIT_KERNEL
#define ONE ndrange_1D(1)

// Each work-item has a child fill a row, from values that the block captures.
kernel void rows(global int *out, int width, int flags) {
    int row = get_global_id(0);
    struct { char sign; long3 steps; } step = {-1, (long3)(1, 2, 3)};
    enqueue_kernel(QUEUE, flags, ndrange_1D(width), ^{
        int column = get_global_id(0);
        out[row * width + column] = 1000 * row + step.sign * step.steps.z * column;
    });
}

void count_down(global int *count, int left) {
    ++*count;
    if (left > 1) enqueue_kernel(QUEUE, LATER, ONE, ^{ count_down(count, left - 1); });
}
kernel void chain(global int *count, int length) { count_down(count, length); }

kernel void tree(global int *leaves, int depth) {
    if (depth == 0) atomic_inc(leaves);
    else enqueue_kernel(QUEUE, LATER, ndrange_1D(2), ^{ tree(leaves, depth - 1); });
}

// Groups of the child reverse their ids through two local arguments.
kernel void groups(global int *out, queue_t queue) {
    size_t offset[2] = {10, 20}, size[2] = {8, 2}, group[2] = {4, 1};
    enqueue_kernel(queue, LATER, ndrange_2D(offset, size, group), ^(local void *a, local void *b) {
        local int *xs = a, *ys = b;
        int own = get_local_id(0);
        xs[own] = get_global_id(0);
        ys[own] = get_global_id(1);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_linear_id()] = 100 * xs[3 - own] + ys[3 - own];
    }, 16u, 16u);
}

void append(global int *digits, int digit) { *digits = 10 * *digits + digit; }

// Enqueued as 4, 2 (with its child 3) and 1, and ordered by events.
kernel void ordered(global int *digits, global ulong *times) {
    clk_event_t start = create_user_event(), gate = create_user_event(), second, marker;
    enqueue_kernel(QUEUE, LATER, ONE, 1, &start, &second, ^{
        append(digits, 2);
        enqueue_kernel(QUEUE, LATER, ONE, ^{ append(digits, 3); });
    });
    capture_event_profiling_info(second, CLK_PROFILING_COMMAND_EXEC_TIME, times);
    clk_event_t both[2] = {second, gate};
    enqueue_marker(QUEUE, 2, both, &marker);
    enqueue_kernel(QUEUE, LATER, ONE, 1, &marker, NULL, ^{ append(digits, 4); });
    enqueue_kernel(QUEUE, LATER, ONE, ^{
        append(digits, 1);
        set_user_event_status(start, CL_COMPLETE);
        release_event(start);
    });
    set_user_event_status(gate, CL_COMPLETE);
    retain_event(marker);
    release_event(marker);
    digits[1] = is_valid_event(marker) + 2 * is_valid_event(CLK_NULL_EVENT);
    release_event(marker);
    release_event(second);
    release_event(gate);
}

kernel void unfinished(global int *ran, int status) {
    clk_event_t gate = create_user_event();
    enqueue_kernel(QUEUE, LATER, ONE, 1, &gate, NULL, ^{ *ran = 1; });
    if (status < 0) set_user_event_status(gate, status);
}

kernel void refusals(global int *codes, queue_t small) {
    void (^nothing)(void) = ^{};
    clk_event_t event = CLK_NULL_EVENT;
    queue_t no_queue = CLK_NULL_QUEUE;
    codes[0] = enqueue_kernel(no_queue, LATER, ONE, nothing);
    codes[1] = enqueue_kernel(QUEUE, LATER, ndrange_1D(1 << 20, 1 << 20), nothing);
    codes[2] = enqueue_kernel(QUEUE, LATER, ONE, 1, &event, NULL, nothing);
    codes[3] = enqueue_kernel(QUEUE, LATER, ONE, ^(local void *none) {}, 0u);
    codes[4] = enqueue_kernel(QUEUE, LATER, ONE, ^(local void *all) {}, 1u << 30);
    while ((codes[5] = enqueue_kernel(small, LATER, ONE, nothing)) == CLK_SUCCESS) codes[7]++;
    while (is_valid_event(create_user_event())) codes[8]++;
    codes[6] = enqueue_kernel(QUEUE, LATER, ONE, 0, NULL, &event, nothing);
}

kernel void queries(global int *out) {
    void (^block)(void) = ^{ out[4] = 1; };
    out[0] = get_kernel_work_group_size(block);
    out[1] = get_kernel_preferred_work_group_size_multiple(block);
    out[2] = get_kernel_max_sub_group_size_for_ndrange(ndrange_1D(80, 40), block);
    out[3] = get_kernel_sub_group_count_for_ndrange(ndrange_1D(80, 40), block);
}

kernel void from_image(global int *out, read_only image2d_t image) {
    enqueue_kernel(QUEUE, LATER, ndrange_1D(4), ^{
        out[get_global_id(0)] = read_imagei(image, (int2)(get_global_id(0), 0)).x;
    });
}

kernel void stray(global int *out) {
    enqueue_kernel(QUEUE, LATER, ndrange_1D(2, 2), ^(local void *room) {
        ((local int *)room)[get_local_id(0)] = 1;
    }, 4u);
}
