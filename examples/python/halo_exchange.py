"""Spreads heat over a plate whose rows are shared out among MPI ranks.

Run it with `ferrocl run -- mpirun -n 4 python3 halo_exchange.py`. It needs mpi4py, pyopencl and
numpy. Each rank keeps one row of each neighbour, its halo, and renews it before every step. The
result has the same bits for any number of ranks.
"""

import hashlib

import numpy as np
import pyopencl as cl
from mpi4py import MPI

SOURCE = """
kernel void diffuse(global const float *old, global float *new, int columns) {
    int at = get_global_id(1) * columns + get_global_id(0);
    float around = old[at - 1] + old[at + 1] + old[at - columns] + old[at + columns];
    new[at] = 0.2f * (old[at] + around);
}
"""
ROWS, COLUMNS, STEPS = 250, 256, 60


def initial_plate() -> np.ndarray:
    """Hot spots inside a border that stays cold."""
    return np.pad(np.random.default_rng(1).random((ROWS, COLUMNS - 2), np.float32) ** 20, 1)


def exchange_halos(queue: cl.CommandQueue, strip: cl.Buffer, shape: tuple[int, ...]) -> None:
    world = MPI.COMM_WORLD
    above = world.rank - 1 if world.rank > 0 else MPI.PROC_NULL
    below = world.rank + 1 if world.rank + 1 < world.size else MPI.PROC_NULL
    # A buffer is host memory, so mapping it copies nothing.
    access = cl.map_flags.READ | cl.map_flags.WRITE
    rows, _ = cl.enqueue_map_buffer(queue, strip, access, 0, shape, np.float32)
    with rows.base:
        world.Sendrecv(rows[1], above, recvbuf=rows[-1], source=below)
        world.Sendrecv(rows[-2], below, recvbuf=rows[0], source=above)


def main() -> None:
    world = MPI.COMM_WORLD
    if world.size > ROWS:
        raise SystemExit(f"there are only {ROWS} rows to share out")
    first, end = (ROWS * rank // world.size for rank in (world.rank, world.rank + 1))
    strip = initial_plate()[first : end + 2]

    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    diffuse = cl.Kernel(cl.Program(context, SOURCE).build(), "diffuse")
    old, new = (cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=strip) for _ in range(2))
    inside = (COLUMNS - 2, end - first)
    for _ in range(STEPS):
        exchange_halos(queue, old, strip.shape)
        diffuse(queue, inside, None, old, new, np.int32(COLUMNS), global_offset=(1, 1))
        old, new = new, old
    cl.enqueue_copy(queue, strip, old)

    if strips := world.gather(strip[1:-1]):
        plate = np.concatenate(strips)
        digest = hashlib.sha256(plate.tobytes()).hexdigest()[:16]
        print(f"heat {plate.sum(dtype=np.float64):.3f}, checksum {digest}")


if __name__ == "__main__":
    main()
