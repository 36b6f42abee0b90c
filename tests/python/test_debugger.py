"""gdb stops in a kernel that was built with -g, and shows its source, variables and ids."""

import os
import subprocess
import sys
from pathlib import Path

PROGRAM = '''
import numpy as np, pyopencl as cl
context = cl.create_some_context(False)
queue = cl.CommandQueue(context)
program = cl.Program(context, """int twice(int number) {
    return 2 * number;
}
kernel void halve(global int *data, int bias) {
    int mine = data[get_global_id(0)];
    float pair[2] = {mine, 0.5f};
    barrier(CLK_GLOBAL_MEM_FENCE);
    data[get_global_id(0)] = twice(mine) * pair[1] + bias; // the last line
}""").build("-g")
data = np.arange(100, 108, dtype=np.int32)
buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=data)
program.halve(queue, (8,), (4,), buffer, np.int32(7))
cl.enqueue_copy(queue, data, buffer)
print("result", *data)
'''
COMMANDS = [
    "set breakpoint pending on",
    # Its notes would break into the program's output.
    "set print thread-events off",
    "set print inferior-events off",
    "break twice if number == 106",
    "run",
    "print __global_id",
    "up",
    "print mine",
    "print pair",
    "print bias",
    "print __local_id[0]",
    "print __group_id[0]",
    "continue",
]


def test_gdb_shows_the_line_the_variables_and_the_ids(tmp_path: Path) -> None:
    cache = tmp_path / 'a "cache"'
    done = subprocess.run(
        ["gdb", "-nx", "-batch", *(f"-ex={command}" for command in COMMANDS)]
        + ["--args", sys.executable, "-c", PROGRAM],
        env={**os.environ, "FERROCL_CACHE_DIR": str(cache)},
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )
    for expected in [
        "return 2 * number;",
        "$1 = {6, 0, 0}",
        "// the last line",
        "$2 = 106",
        "$3 = {106, 0.5}",
        "$4 = 7",
        "$5 = 2",
        "$6 = 1",
        "result 107 108 109 110 111 112 113 114",
    ]:
        assert expected in done.stdout, done.stdout + done.stderr
