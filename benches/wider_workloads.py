"""More samples of the same classes: other index types, ranges, group sizes and data types."""

import numpy as np
import pyopencl as cl
from harness import Bench, Job, close, equal
from scipy import ndimage


def stencil3d(b: Bench) -> Job:
    n = 96
    grid, out = b.floats(n, n, n), b.output(n**3)
    want = ndimage.laplace(grid)[1:-1, 1:-1, 1:-1]
    step = b.launch((n, n, n), (8, 4, 4), b.put(grid), out, n)
    return Job([step] * 8, lambda: close(b.get(out).reshape(n, n, n)[1:-1, 1:-1, 1:-1], want))


def tiny_groups(b: Bench) -> Job:
    n = 12 * 50_000
    x, out = b.floats(n), b.output(n)
    step = b.launch((n,), (12,), b.put(x), out, 2.0)
    return Job([step] * 8, lambda: close(b.get(out), 2 * x * x + np.sqrt(x)))


def sobel(b: Bench) -> Job:
    n = 2048
    pixels, out = b.rng.integers(0, 64, (n, n), np.uint8), b.output(n * n, np.uint8)
    edges = sum(abs(ndimage.sobel(pixels.astype(int), axis)) for axis in (0, 1))
    want = np.minimum(edges, 255)[1:-1, 1:-1]
    step = b.launch((n, n), (16, 16), b.put(pixels), out, n, n)
    return Job([step], lambda: equal(b.get(out, np.uint8).reshape(n, n)[1:-1, 1:-1], want))


def gray(b: Bench) -> Job:
    n = 1 << 22
    rgb, out = b.rng.integers(0, 256, (n, 3), np.uint8), b.output(n, np.uint8)
    step = b.launch((n,), None, b.put(rgb), out)
    return Job([step], lambda: equal(b.get(out, np.uint8), rgb @ np.array([77, 150, 29]) >> 8))


def mix64(b: Bench) -> Job:
    n, rounds, out = 1 << 16, 100, b.output(1 << 16, np.uint64)
    x = np.arange(n, dtype=np.uint64)
    for r in range(rounds):
        x = (x ^ (x >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
        x = (x << 27 | x >> 37) + np.uint64(r)
    return Job([b.launch((n,), None, out, rounds)], lambda: equal(b.get(out, np.uint64), x))


def dot_strided(b: Bench) -> Job:
    n, groups = 1 << 22, 64
    x, y, out = b.floats(n), b.floats(n), b.output(groups)
    step = b.launch((groups * 128,), (128,), b.put(x), b.put(y), out, n)
    want = (x.astype(float) * y).reshape(-1, groups, 128).sum((0, 2))
    return Job([step], lambda: close(b.get(out), want))


def gemm_blocked(b: Bench) -> Job:
    n = 512
    x, y, out = b.floats(n, n), b.floats(n, n), b.output(n * n)
    step = b.launch((n // 4, n // 4), (16, 16), b.put(x), b.put(y), out, n)
    return Job([step], lambda: close(b.get(out), x @ y))


def matvec(b: Bench) -> Job:
    n = 2000
    m, v, out = b.floats(n, n), b.floats(n), b.output(n)
    step = b.launch((n,), None, b.put(m), b.put(v), out, n)
    return Job([step], lambda: close(b.get(out), m @ v))


def particles(b: Bench) -> Job:
    n = 1 << 18
    state, out = b.floats(n, 6), b.output(6 * n)
    want = state.copy()
    want[:, 5] -= 0.5
    want[:, :3] += want[:, 3:] * 0.125
    want[want[:, 2] < 0.25, 5] *= -1
    world = np.array([0.125, 4, 0.25], np.float32)
    step = b.launch((n,), None, b.put(state), out, world)
    return Job([step] * 4, lambda: close(b.get(out), want, outliers=1e-5))


def axpy8(b: Bench) -> Job:
    n = 1 << 19
    x, y, out = b.floats(n), b.floats(n), b.output(n)
    step = b.launch((n // 8,), None, b.put(x), b.put(y), out, 3.0)
    return Job([step] * 20, lambda: close(b.get(out), 3 * x + y))


def xorshift8(b: Bench) -> Job:
    n, rounds = 1 << 17, 200
    x, out = b.rng.integers(1, 1 << 32, n, np.uint32), b.output(n)
    step = b.launch((n // 8,), None, b.put(x), out, rounds)
    for _ in range(rounds):
        x ^= x << 13
        x ^= x >> 17
        x ^= x << 5
    return Job([step], lambda: equal(b.get(out, np.uint32), x))


def life(b: Bench) -> Job:
    n = 1000
    cells, out = b.rng.integers(0, 2, (n, n), np.int32), b.output(n * n)
    alive = ndimage.convolve(cells, np.ones((3, 3), int), mode="wrap")
    want = (alive == 3) | ((alive == 4) & (cells == 1))
    step = b.launch((n * n,), None, b.put(cells), out, n, n)
    return Job([step], lambda: equal(b.get(out, np.int32), want))


def merge_step(b: Bench) -> Job:
    n = 1 << 19
    keys, out = b.rng.integers(0, 1 << 30, n, np.int32), b.output(n)
    source = b.put(keys)
    steps = [b.launch((n // 2,), (64,), source, out, 1 << log, n) for log in range(12, -1, -1)]
    return Job(steps, lambda: equal(b.get(out, np.int32), np.sort(keys.reshape(-1, 2))))


def lookup(b: Bench) -> Job:
    n = 1 << 16
    data, table = (
        b.rng.integers(0, 256, (n, 64), np.uint8),
        b.rng.integers(0, 1 << 32, 256, np.uint32),
    )
    out, want = b.output(n), np.full(n, 0xFFFFFFFF, np.uint32)
    for column in data.T:
        want = table[(want ^ column) & 255] ^ want >> 8
    step = b.launch((n,), None, b.put(data), b.put(table), out)
    return Job([step], lambda: equal(b.get(out, np.uint32), want))


def collatz(b: Bench) -> Job:
    n, out = 1 << 16, b.output(1 << 16)
    x, want = np.arange(1, n + 1), np.zeros(n, int)
    while (going := x != 1).any():
        x = np.where(going, np.where(x & 1, 3 * x + 1, x // 2), 1)
        want += going
    return Job([b.launch((n,), None, out)], lambda: equal(b.get(out, np.int32), want))


def median(b: Bench) -> Job:
    n = 1 << 18
    x, out = b.floats(n + 8), b.output(n)
    want = ndimage.median_filter(x, 9)[4:-4]
    return Job([b.launch((n,), None, b.put(x), out)], lambda: equal(b.get(out), want))


def tree_scan(b: Bench) -> Job:
    n = 1 << 21
    x, out = b.rng.integers(0, 1000, n, np.int32), b.output(n)
    want = x.reshape(-1, 512).cumsum(1).ravel() - x
    step = b.launch((n // 2,), (256,), b.put(x), out)
    return Job([step], lambda: equal(b.get(out, np.int32), want))


def row_sums(b: Bench) -> Job:
    rows, columns = 4096, 300
    x, out = b.rng.uniform(size=(rows, columns)), b.output(rows, np.float64)
    step = b.launch((rows * 64,), (64,), b.put(x), out, columns, cl.LocalMemory(512))
    return Job([step], lambda: close(b.get(out, np.float64), (x * x).sum(1)))


def gemm_by_rows(b: Bench) -> Job:
    n = 512
    x, y, out = b.floats(n, n), b.floats(n, n), b.output(n * n)
    step = b.launch((n, n), (16, 16), b.put(x), b.put(y), out, n)
    return Job([step], lambda: close(b.get(out), x @ y))


def flip(b: Bench) -> Job:
    n = 2048
    x, out = b.floats(n, n), b.output(n * n)
    return Job([b.launch((n, n), (16, 16), b.put(x), out, n)], lambda: equal(b.get(out), x.T))


def chunk_sums(b: Bench) -> Job:
    n, items = 1 << 21, 256
    x, out = b.rng.integers(0, 100, n, np.int32), b.output(items)
    step = b.launch((items,), None, b.put(x), out, n // items)
    return Job([step] * 4, lambda: equal(b.get(out, np.int32), x.reshape(items, -1).sum(1)))
