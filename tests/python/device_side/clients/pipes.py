"""Kernels that write and read pipes."""

import numpy as np
import pyopencl as cl
from common import assemble, build, context, get, launch, main, put, queue

program = build("pipes.cl")


def new_pipe(packets: int, packet_bytes: int = 4) -> cl.Pipe:
    return cl.Pipe(context, 0, packet_bytes, packets, ())


def drain(pipe: cl.Pipe, count: int) -> list[int]:
    values = put([0] * count)
    launch(program, "take_in_order", 1, pipe, values, count)
    return get(values)


def full_and_empty() -> None:
    """Each round starts at another place of the ring."""
    pipe, other = new_pipe(3001), new_pipe(7)
    statuses, values, sizes = put([9] * 5000), put([0] * 5000), put([0] * 4)
    for first in 0, 10_000, 20_000:
        launch(program, "put_ids", 5000, pipe, first, statuses)
        launch(program, "measure", 1, pipe, other, sizes)
        launch(program, "take", 5000, pipe, values)
        written = [first + i for i, status in enumerate(get(statuses)) if status == 0]
        assert get(sizes) == [3001, 3001, 0, 7] and max(get(statuses)) == 0
        assert sorted(get(values)) == [-1] * 1999 + written


def order() -> None:
    pipe, statuses = new_pipe(5), put([9, 9])
    launch(program, "put_ids", 1, pipe, 7, statuses)
    launch(program, "commit_backwards", 1, pipe, statuses)
    assert get(statuses) == [-1, 0]
    assert drain(pipe, 5) == [7, 0, 1, 2, -1]


def records() -> None:
    pipe, statuses, sums = new_pipe(100, 32), put([9] * 100), put([0] * 100)
    launch(program, "put_records", 100, pipe, statuses)
    launch(program, "sum_records", 100, pipe, sums)
    assert get(sums) == [5 * i + 3 for i in range(100)]
    too_narrow = new_pipe(100, 16)
    launch(program, "put_records", 100, too_narrow, statuses)
    assert get(statuses) == [-1] * 100


def runs() -> None:
    """Requests that cannot fit, in the same vector and on other threads, refuse no other."""
    counts = np.random.default_rng(1).choice([0, 1, 2, 5, 100_000], 20_000)
    fitting = [i for i, count in enumerate(counts) if 0 < count < 100_000]
    total = int(counts[fitting].sum())
    pipe, asked, granted = new_pipe(total), put(counts), put([9] * len(counts))
    launch(program, "put_runs", len(counts), pipe, asked, granted)
    assert np.flatnonzero(get(granted)).tolist() == fitting
    values = drain(pipe, total)
    owners = [value // 1000 for value in values if value % 1000 == 0]
    assert sorted(owners) == fitting
    assert values == [1000 * i + k for i in owners for k in range(counts[i])]


def pairs() -> None:
    pipe, asked, granted, values = new_pipe(99), put([2] * 60), put([0] * 60), put([-1] * 120)
    launch(program, "put_runs", 60, pipe, asked, granted)
    launch(program, "take_pairs", 60, pipe, values)
    got = [pair for pair in np.reshape(get(values), (60, 2)).tolist() if pair != [-1, -1]]
    assert sorted(got) == [[1000 * i, 1000 * i + 1] for i in np.flatnonzero(get(granted))]
    assert len(got) == 49


def groups() -> None:
    """One reservation in the launch does not fit."""
    for scope, size in ("work_group", 48), ("sub_group", 16):
        pipe, values = new_pipe(959), put([-1] * 960)
        launch(program, f"{scope}_put", 960, pipe, group=48)
        launch(program, f"{scope}_take", 960, pipe, values, group=48)
        rows = [row for row in np.reshape(get(values), (-1, size)).tolist() if row[0] >= 0]
        assert len({row[0] for row in rows}) == 960 // size - 1
        assert all(row == list(range(row[0], row[0] + size)) for row in rows)


def both_ends_at_once() -> None:
    """Whatever the two queues get done meanwhile, no packet is lost or read twice."""
    pipe, second = new_pipe(1000), cl.CommandQueue(context)
    rounds = [(put([9] * 4000), put([0] * 4000)) for _ in range(20)]
    for number, (statuses, values) in enumerate(rounds):
        launch(program, "put_ids", 4000, pipe, 4000 * number, statuses)
        launch(program, "take", 4000, pipe, values, on=second)
    queue.finish()
    second.finish()
    written = np.flatnonzero(np.ravel([get(statuses) for statuses, _ in rounds]) == 0)
    read = np.concatenate([get(values) for _, values in rounds] + [drain(pipe, 1000)])
    assert sorted(read[read >= 0]) == written.tolist() and len(written) >= 1000


def spirv() -> None:
    module, pipe, data, results = (
        assemble("pipes.spvasm"),
        new_pipe(21),
        put(range(16)),
        put([0] * 16),
    )
    launch(module, "produce", 4, pipe, data, group=4)
    launch(module, "consume", 4, pipe, results, group=4)
    assert get(data)[3::4] == [21] * 4
    columns = np.reshape(get(results), (4, 4)).T.tolist()
    assert columns[:2] == [[16, 20, 24, 28], [1, 5, 9, 13]]
    assert [sorted(it) for it in columns[2:]] == [[2, 6, 10, 14], [3, 7, 11, 15]]


main([full_and_empty, order, records, runs, pairs, groups, both_ends_at_once, spirv])
