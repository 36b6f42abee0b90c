"""Kernels load and run where the system's loader is locked or has no /proc."""

import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import pytest

LOAD = "import ctypes, _ctypes; _ctypes.dlclose(ctypes.CDLL({!r})._handle)"
LIST_PLATFORMS = """import ctypes
ctypes.CDLL("libOpenCL.so.1").clGetPlatformIDs(0, None, (ctypes.c_uint * 1)())
"""
# Starts the workers before the loader is locked, with no kernel run on them.
EARLIER_COPY = """import numpy as np, pyopencl as cl
queue = cl.CommandQueue(cl.create_some_context(False))
cl.enqueue_copy(queue, cl.Buffer(queue.context, 0, 1 << 22), np.zeros(1 << 20, np.int32))
"""


@pytest.fixture(scope="module")
def load(tmp_path_factory: pytest.TempPathFactory) -> str:
    plugin = tmp_path_factory.mktemp("plugin") / "plugin.so"
    source = Path(__file__).with_name("plugin.c")
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", plugin, "-lOpenCL"], check=True)
    return LOAD.format(str(plugin))


@pytest.mark.parametrize("place", ["constructor", "thread", "destructor"])
@pytest.mark.parametrize("before", ["", EARLIER_COPY], ids=["first", "later"])
def test_under_the_loader_lock(
    run_python: Callable[..., str], load: str, place: str, before: str
) -> None:
    if place == "thread":
        # The ICD loader's own `dlopen` of the driver would wait for the constructor.
        before += LIST_PLATFORMS
    assert run_python(before + load, PLUGIN_RUNS=place) == "4\n"


def test_the_driver_registers_no_destructor_under_that_lock(ferrocl: Path) -> None:
    imports = subprocess.check_output(["nm", "-Dju", ferrocl.with_name("libferrocl.so")], text=True)
    assert "pthread_key_create" in imports
    assert not [name for name in imports.split() if name.startswith("__cxa_thread_atexit_impl")]


@pytest.mark.parametrize("cache_mib", ["0", "64"])
def test_without_proc(load: str, tmp_path: Path, cache_mib: str) -> None:
    hide = ["unshare", "-Urm", "sh", "-c", 'mount -t tmpfs none /proc && exec "$@"', "sh"]
    if subprocess.run([*hide, "true"], check=False).returncode != 0:
        pytest.skip("this system allows no mount namespace")
    variables = {"FERROCL_CACHE_DIR": str(tmp_path), "FERROCL_CACHE_MIB": cache_mib}
    environment = {**os.environ, **variables, "PLUGIN_RUNS": "constructor"}
    output = subprocess.check_output([*hide, sys.executable, "-c", load], env=environment)
    assert output == b"4\n"
