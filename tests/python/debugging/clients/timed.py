"""Asks only for a GPU, and prints as JSON what it can tell of its own times and caches."""

import json
import os
import sys
import time
from pathlib import Path

import pyopencl as cl

SOURCE = """
kernel void spin(global uint *p) { for (int n = 0; n < 9999; n++) *p = *p * 3 + 1; }
kernel void brief(global uint *p) { *p = 1; }
"""
was_cached = any(Path(os.environ["FERROCL_CACHE_DIR"]).iterdir())
platform = cl.get_platforms()[0]
(device,) = platform.get_devices(cl.device_type.GPU)
context = cl.Context(dev_type=cl.device_type.GPU)
plain = cl.CommandQueue(context)
profiled = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
start = time.perf_counter()
program = cl.Program(context, SOURCE).build()
building = time.perf_counter() - start

spin, brief, word = program.spin, program.brief, cl.Buffer(context, 0, 4)
events = [spin(profiled, (1,), None, word) for _ in range(3)]
profiled.finish()
for _ in range(50):
    brief(plain, (1,), None, word)
plain.finish()
if os.fork() == 0:
    os._exit(0)
os.wait()
seen = {
    "was_cached": was_cached,
    "is_gpu": device.type & cl.device_type.GPU != 0,
    "building": building,
    "spin": sum(event.profile.end - event.profile.start for event in events) / 1e9,
}
print(json.dumps(seen))
sys.exit(int(os.environ.get("STATUS", "0")))
