#!/usr/bin/env python3
"""The speed of pipes and of device-side enqueue on each driver, with every result checked.

    benches/device_side.py target/release/libferrocl.so intel

PoCL has neither. The times are the least of a second's runs.
"""

import argparse
import json
import time
from collections.abc import Callable

from drivers import output_when_cold, title

SOURCE = """
kernel void put(write_only pipe uint out) {
    uint value = get_global_id(0);
    write_pipe(out, &value);
}

kernel void take(read_only pipe uint in, global uint *counts) {
    uint value;
    if (read_pipe(in, &value) == 0) counts[value]++;
}

kernel void put_by_groups(write_only pipe uint out) {
    uint value = get_global_id(0);
    reserve_id_t room = work_group_reserve_write_pipe(out, get_local_size(0));
    write_pipe(out, room, get_local_id(0), &value);
    work_group_commit_write_pipe(out, room);
}

kernel void take_by_groups(read_only pipe uint in, global uint *counts) {
    uint value;
    reserve_id_t packets = work_group_reserve_read_pipe(in, get_local_size(0));
    if (read_pipe(in, packets, get_local_id(0), &value) == 0) counts[value]++;
    work_group_commit_read_pipe(in, packets);
}

kernel void fan_out(global uint *counts, uint each) {
    global uint *own = counts + get_global_id(0) * each;
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(each),
                   ^{ own[get_global_id(0)]++; });
}

kernel void chain(global uint *counts, uint left) {
    counts[left - 1]++;
    if (left > 1)
        enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1),
                       ^{ chain(counts, left - 1); });
}
"""
PACKETS, CHILDREN, LINKS = 1 << 18, 1024, 500
SECONDS = 1.0


def serve() -> None:
    """Runs under one driver, and prints the least milliseconds of each measure."""
    import numpy as np
    import pyopencl as cl

    context = cl.create_some_context(interactive=False)
    kinds = cl.command_queue_properties
    on_device = kinds.ON_DEVICE | kinds.ON_DEVICE_DEFAULT | kinds.OUT_OF_ORDER_EXEC_MODE_ENABLE
    _device_queue = cl.CommandQueue(context, properties=on_device)
    queue = cl.CommandQueue(context)
    kernels = cl.Program(context, SOURCE).build(["-cl-std=CL2.0"]).all_kernels()
    named = {kernel.function_name: kernel for kernel in kernels}
    pipe = cl.Pipe(context, cl.mem_flags.READ_WRITE, 4, PACKETS, ())

    def measure(name: str, places: int, run: Callable[[cl.Buffer], object]) -> None:
        """Each run must add one to each of so many places."""
        result = np.zeros(places, np.uint32)
        counts = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=result)
        times: list[float] = []
        while sum(times[1:]) < SECONDS:
            start = time.perf_counter()
            run(counts)
            queue.finish()
            times.append(time.perf_counter() - start)
        cl.enqueue_copy(queue, result, counts)
        assert (result == len(times)).all(), name
        print(json.dumps([name, min(times) * 1e3]), flush=True)

    def through_pipe(suffix: str, counts: cl.Buffer) -> None:
        named["put" + suffix](queue, (PACKETS,), (256,), pipe)
        named["take" + suffix](queue, (PACKETS,), (256,), pipe, counts)

    def enqueue(name: str, items: int, count: int) -> Callable[[cl.Buffer], object]:
        return lambda counts: named[name](queue, (items,), None, counts, np.uint32(count))

    measure("pipe, by work-items", PACKETS, lambda counts: through_pipe("", counts))
    measure("pipe, by groups", PACKETS, lambda counts: through_pipe("_by_groups", counts))
    measure("many children", CHILDREN * 256, enqueue("fan_out", CHILDREN, 256))
    measure("chain of children", LINKS, enqueue("chain", 1, LINKS))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("drivers", nargs="*", help="a ferrocl library, or `intel`")
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.serve:
        return serve()
    outputs = (output_when_cold(it, "python3", __file__, "--serve") for it in options.drivers)
    times = [dict(map(json.loads, output.splitlines())) for output in outputs]
    print(f"{'ms':22}", *(f"{title(driver):>10}" for driver in options.drivers))
    for name in times[0]:
        print(f"{name:22}", *(f"{own[name]:10.3f}" for own in times))


if __name__ == "__main__":
    main()
