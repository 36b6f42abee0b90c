"""What loaders and a process's variables ask of the driver."""

import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

ICD2_TAG = 0x4F50454E434C3331

# Calls the functions of cl_khr_icd 2.0, and prints the second word of each object and the table.
NEW_LOADER = """
import os
from ctypes import *

driver = CDLL(os.environ["OCL_ICD_VENDORS"])
driver.clGetExtensionFunctionAddress.restype = c_void_p
def function(address):
    return lambda *values: CFUNCTYPE(c_void_p, *[c_void_p] * len(values))(address)(*values)
def extension(name):
    return function(driver.clGetExtensionFunctionAddress(name))
def core(name):
    return function(extension(b"clIcdGetFunctionAddressForPlatformKHR")(platform, name))

platform, device = c_void_p(), c_void_p()
extension(b"clIcdGetPlatformIDsKHR")(1, byref(platform), None)
extension(b"clIcdSetPlatformDispatchDataKHR")(platform, 1234)
core(b"clGetDeviceIDs")(platform, 2, 1, byref(device), None)
context = core(b"clCreateContext")(None, 1, byref(device), None, None, None)
event = core(b"clCreateUserEvent")(context, None)
objects = platform.value, device.value, context, event
print(*[(c_size_t * 2).from_address(it)[1] for it in objects])
print(*(c_size_t * 150).from_address(c_size_t.from_address(event).value))
"""

BAD_BUFFER = """
import pyopencl as cl
try:
    cl.Buffer(cl.create_some_context(False), 0, 1 << 60)
except cl.Error:
    pass
"""


def test_exports_are_those_listed(root: Path) -> None:
    library = root / "target/release/libferrocl.so"
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", "-j", library], text=True)
    assert symbols.split() == (root / "icd/exports.txt").read_text().split()


def test_loaders_are_left_to_call_through_the_drivers_own_table(
    run_python: Callable[..., str],
) -> None:
    """A tag has a loader put the address of its own table in every object. ocl-icd 2.3.3 moves
    that table when it finds a second driver, and a loader that is closed frees it."""
    data, table = ([*map(int, line.split())] for line in run_python(NEW_LOADER).splitlines())
    assert all(table)
    assert ICD2_TAG not in table
    assert data == [1234] * 4


def test_the_device_can_pose_as_a_gpu(run_python: Callable[..., str]) -> None:
    script = """
import pyopencl as cl
platform, = cl.get_platforms()
print([len(platform.get_devices(kind)) for kind in (cl.device_type.CPU, cl.device_type.GPU)])
"""
    assert run_python(script) == "[1, 0]\n"
    assert run_python(script, FERROCL_DEVICE_TYPE="gpu") == "[0, 1]\n"
    vendor = "import pyopencl as cl; print(cl.get_platforms()[0].get_devices()[0].vendor)"
    assert run_python(vendor, FERROCL_DEVICE_TYPE="gpu") == "ferrocl\n"


def test_the_device_can_report_less_memory(run_python: Callable[..., str]) -> None:
    script = """
import pyopencl as cl
device, = cl.get_platforms()[0].get_devices()
print(device.global_mem_size >> 20, device.max_mem_alloc_size >> 20)
"""
    assert run_python(script, FERROCL_MEMORY_MIB="300") == "300 150\n"
    assert run_python(script, FERROCL_MEMORY_MIB="1") == "64 32\n"
    for ignored in ("0", "much", str(1 << 60)):
        assert run_python(script, FERROCL_MEMORY_MIB=ignored) == run_python(script)


def test_errors_are_printed_only_on_request() -> None:
    def errors(level: str) -> str:
        command = ["env", f"FERROCL_LOG={level}", sys.executable, "-c", BAD_BUFFER]
        return subprocess.run(command, capture_output=True, text=True, check=True).stderr

    assert errors("") == ""
    assert f"ferrocl: clCreateBuffer: size is {1 << 60}, and must be from 1 to " in errors("error")


def test_a_mistyped_variable_is_reported_if_that_is_possible(
    run_python: Callable[..., str], tmp_path: Path
) -> None:
    script = """
import os
import pyopencl as cl
os.dup2(os.open(os.environ["ERRORS"], os.O_WRONLY | os.O_CREAT), 2)
print(cl.get_platforms()[0].get_devices()[0].max_compute_units)
"""
    errors = tmp_path / "errors"
    usual = run_python(script, ERRORS=os.devnull)
    assert run_python(script, ERRORS=str(errors), FERROCL_THREADS="two") == usual
    assert "ignoring FERROCL_THREADS=two: expected a positive whole number" in errors.read_text()
    assert run_python(script, ERRORS="/dev/full", FERROCL_THREADS="two") == usual
