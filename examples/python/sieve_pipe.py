"""Finds primes with two kernels and a pipe between them.

The first kernel drops the numbers with a small factor. The pipe packs the rest together, so every
work-item of the second has real work.

Run it with `ferrocl run -- python3 sieve_pipe.py`. It needs pyopencl and numpy.
"""

import numpy as np
import pyopencl as cl

SOURCE = """
kernel void sift(write_only pipe uint candidates) {
    uint n = get_global_id(0);
    bool is_small_prime = n == 2 || n == 3 || n == 5 || n == 7;
    if (is_small_prime || (n > 1 && n % 2 && n % 3 && n % 5 && n % 7)) write_pipe(candidates, &n);
}

kernel void confirm(read_only pipe uint candidates, global uint *primes, global uint *count) {
    uint n;
    if (read_pipe(candidates, &n) != 0) return;
    for (uint factor = 11; factor * factor <= n; factor += 2)
        if (n % factor == 0) return;
    primes[atomic_inc(count)] = n;
}
"""
LIMIT = 1_000_000
# Of every 210 numbers, 48 have none of the four factors.
CAPACITY = LIMIT // 4


def main() -> None:
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    program = cl.Program(context, SOURCE).build(["-cl-std=CL3.0"])

    candidates = cl.Pipe(context, cl.mem_flags.READ_WRITE, 4, CAPACITY, ())
    primes, count = np.empty(CAPACITY, np.uint32), np.zeros(1, np.uint32)
    found = cl.Buffer(context, cl.mem_flags.WRITE_ONLY, primes.nbytes)
    counter = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=count)
    cl.Kernel(program, "sift")(queue, (LIMIT,), None, candidates)
    cl.Kernel(program, "confirm")(queue, (CAPACITY,), None, candidates, found, counter)
    cl.enqueue_copy(queue, count, counter)
    cl.enqueue_copy(queue, primes, found)

    print(f"{count[0]} primes below {LIMIT}, the last {primes[: count[0]].max()}")


if __name__ == "__main__":
    main()
