"""The `ferrocl` command, used as a person would."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import pytest

Command = Callable[..., subprocess.CompletedProcess[str]]

SCALE = '#include "factor.h"\nkernel void scale(global int *p) { p[get_global_id(0)] *= FACTOR; }\n'

RUN_BINARY = """
import sys, numpy as np, pyopencl as cl
context = cl.create_some_context(interactive=False)
queue, device = cl.CommandQueue(context), context.devices[0]
kernel = cl.Program(context, [device], [open(sys.argv[1], "rb").read()]).build().scale
data = np.arange(210, dtype=np.int32)
buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=data)
for local in ((7,), (70,), None):
    kernel(queue, data.shape, local, buffer)
cl.enqueue_copy(queue, data, buffer)
print(bool(device.compiler_available), list(data) == [27 * n for n in range(210)])
"""


@pytest.fixture
def command(ferrocl: Path, tmp_path: Path) -> Command:
    """Runs in the test's folder with no driver chosen, and checks the exit status."""

    def run(
        *arguments: str, status: int = 0, program: Path = ferrocl, **variables: str
    ) -> subprocess.CompletedProcess[str]:
        (tmp_path / "vendors").mkdir(exist_ok=True)
        own = {"OCL_ICD_VENDORS": f"{tmp_path}/vendors", "FERROCL_CACHE_DIR": f"{tmp_path}/cache"}
        environment = os.environ | own | variables
        done = subprocess.run(
            [program, *arguments], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    (tmp_path / "kernels").mkdir()
    (tmp_path / "kernels/scale.cl").write_text(SCALE)
    (tmp_path / "kernels/factor.h").write_text("#define FACTOR (1 + MORE)\n")
    return run


@pytest.fixture
def without_compiler(ferrocl: Path, tmp_path: Path) -> Path:
    folder = tmp_path / "bare/copy"
    folder.mkdir(parents=True)
    shutil.copy(ferrocl.with_name("libferrocl.so"), folder)
    return Path(shutil.copy(ferrocl, folder))


def test_info_names_the_target(command: Command, without_compiler: Path) -> None:
    lines = dict(line.split(": ") for line in command("info").stdout.splitlines())
    assert lines["triple"].startswith(os.uname().machine)
    assert lines["fp-contract"] in ("fused", "separate")
    report = json.loads(command("info", "--json", FERROCL_CPU="distro").stdout)
    assert (report["mode"], report["kernellib"]) == ("distro", lines["kernellib"])

    bare = json.loads(command("info", "--json", program=without_compiler).stdout)
    assert [bare[key] for key in ("triple", "cpu", "kernellib", "compiler")] == [None] * 4
    assert "`zen9`" in command("info", status=1, FERROCL_CPU="zen9").stderr


def test_run_selects_the_driver_and_passes_everything_through(command: Command) -> None:
    assert command("run", "--", "clinfo", "--list").stdout.count("Platform #") == 1
    done = command("run", "sh", "-c", 'echo "$0"; exit 7', "--help a", status=7)
    assert done.stdout == "--help a\n"
    assert "cannot run ./missing" in command("run", "./missing", status=127).stderr


def test_cache_fills_and_clears(command: Command, tmp_path: Path) -> None:
    def files() -> int:
        return json.loads(command("cache", "stats", "--json").stdout)["files"]

    assert files() == 0
    command("compile", "kernels/scale.cl", "-DMORE=2", "-o", "scale.bin")
    assert files() > 0
    (tmp_path / "cache/notes.txt").write_text("mine")
    command("cache", "clear")
    assert files() == 0
    assert (tmp_path / "cache/notes.txt").read_text() == "mine"


@pytest.mark.parametrize("targets", [[], ["--all-variants"]], ids=["own", "all"])
def test_a_compiled_binary_runs_without_the_compiler(
    command: Command, without_compiler: Path, targets: list[str]
) -> None:
    command("compile", "kernels/scale.cl", "-D", "MORE=2", "-o", "scale.bin", *targets)
    client = ["run", "--", sys.executable, "-c", RUN_BINARY, "scale.bin"]
    assert command(*client, program=without_compiler).stdout == "False True\n"
    assert command(*client).stdout == "True True\n"


def test_listings_are_for_the_cpu_that_is_named(command: Command) -> None:
    def listing(*options: str) -> str:
        return command("compile", "kernels/scale.cl", "-DMORE=1000", *options).stdout

    assert "ymm" in listing("--emit=asm", "--cpu=haswell")
    assert "ymm" not in listing("--emit=asm", "--cpu=sse2")
    assert ".4s" in listing("--emit=asm", "--cpu=neon")
    assert " x i32>" in listing("--emit=ir")


def test_bad_input_gets_a_message_and_loses_nothing(
    command: Command, tmp_path: Path, without_compiler: Path
) -> None:
    name = 'odd "name\\.cl'
    (tmp_path / name).write_bytes(b"\xef\xbb\xbfkernel void k() {\r\n  oops;\r\n}\r\n")
    (tmp_path / "old.bin").write_text("old")
    assert f"{name}:2:3: error" in command("compile", name, "-o", "old.bin", status=1).stderr
    assert (tmp_path / "old.bin").read_text() == "old"

    scale = ["kernels/scale.cl", "-DMORE=1"]
    (tmp_path / "empty.cl").write_text("")
    for arguments, status, message in [
        (["compile", *scale, "-o", "./kernels/scale.cl"], 1, "overwrite the source"),
        (["compile", *scale, "--cpu", "zen9"], 2, "LLVM's name for a CPU"),
        (["compile", *scale, "--options", "-cl-nonsense"], 1, "-cl-nonsense"),
        (["explain", *scale, "--kernel", "sacle"], 1, "no kernel `sacle`, only scale"),
        (["explain", *scale, "--local", "64x0"], 2, "from 1 to"),
        (["explain", "missing.cl"], 1, "cannot read missing.cl"),
        (["explain", "empty.cl"], 1, "has no kernel"),
    ]:
        assert message in command(*arguments, status=status).stderr
    assert (tmp_path / "kernels/scale.cl").read_text() == SCALE
    assert "not installed" in command("explain", *scale, status=1, program=without_compiler).stderr


def test_explain_quotes_the_line(command: Command, tmp_path: Path) -> None:
    (tmp_path / "pick.cl").write_text(
        "kernel void pick(global int *out, global int *in) {\n"
        "    int g = get_global_id(0);\n"
        "    while (out[g] > 0) out[g] -= in[g] + g;\n"
        "}\n"
    )
    text = command("explain", "pick.cl").stdout
    assert "pick.cl:3: while (out[g] > 0) out[g] -= in[g] + g;\n" in text
    assert "divergent loop: " in text


def test_doctor_finds_each_fault(
    command: Command, ferrocl: Path, without_compiler: Path, tmp_path: Path
) -> None:
    def troubles(**settings: object) -> dict[str, str]:
        checks = json.loads(command("doctor", "--json", **settings).stdout)["checks"]
        assert all(bool(check["remedy"]) == (check["status"] != "ok") for check in checks)
        return {check["name"]: check["status"] for check in checks if check["status"] != "ok"}

    assert troubles() == {"vendor file": "warning"}
    vendor_file = tmp_path / "vendors/ferrocl.icd"
    vendor_file.write_text(f"{tmp_path}/moved/libferrocl.so\n")
    assert troubles(status=1) == {"vendor file": "failed"}

    vendor_file.write_text(f"{ferrocl.with_name('libferrocl.so')}\n")
    assert "right results on both tiers" in command("doctor").stdout
    assert troubles(FERROCL_CACHE_DIR="/dev/null/cache") == {"cache": "warning"}
    assert troubles(FERROCL_CPU="zen9", status=1)["target"] == "failed"
    assert troubles(program=without_compiler) == {"vendor file": "warning", "compiler": "warning"}

    shutil.copy("/bin/false", without_compiler.with_name("ferrocl-compiler"))
    assert troubles(program=without_compiler, status=1)["compiler"] == "failed"


def test_every_subcommand_has_a_man_page_and_completions(command: Command, tmp_path: Path) -> None:
    command("manual", "man")
    completions = command("completions", "bash").stdout
    for name in ("info", "run", "doctor", "explain", "compile", "cache"):
        assert (tmp_path / f"man/ferrocl-{name}.1").exists()
        assert name in completions
