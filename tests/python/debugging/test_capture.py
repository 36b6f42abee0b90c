"""`ferrocl capture`, `replay` and `export`."""

import json
import os
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest

Tool = Callable[..., subprocess.CompletedProcess[str]]

STORED = sorted((Path(__file__).parents[2] / "captures").glob("*/*/"))
KINDS = [
    "views",
    "images",
    "headers",
    "one_folder",
    "linked",
    "shared",
    "awkward",
    "spirv",
    "binary",
]


def make_run(folder: Path, *settings: str) -> subprocess.CompletedProcess[str]:
    command = ["make", "-s", "-C", str(folder), "run", "CFLAGS=-std=c11 -Wall -Werror", *settings]
    return subprocess.run(command, capture_output=True, text=True)


def read_manifest(folder: Path) -> dict:
    return json.loads((folder / "manifest.json").read_text())


@pytest.fixture
def launch(root: Path, tmp_path: Path) -> Path:
    """A copy of a stored capture of `out[i] = in[i] * 2 + 1`."""
    stored = root / "tests/captures/version-1/scale"
    return shutil.copytree(stored, tmp_path / "launch", copy_function=shutil.copyfile)


def test_every_kind_of_launch_replays_and_exports(tool: Tool, tmp_path: Path) -> None:
    tool("capture", "-o", "all", client=" ".join(["variety.py", *KINDS]))
    folders = dict(zip(KINDS, sorted((tmp_path / "all").iterdir()), strict=True))
    for kind, folder in folders.items():
        memory = read_manifest(folder)["memory"]
        assert any(it["before"]["blake3"] != it["after"]["blake3"] for it in memory), kind
        moved = folder.rename(tmp_path / f"moved {kind}")
        assert "matches the recording" in tool("replay", moved).stdout
        tool("export", moved, "-o", kind)
        done = make_run(tmp_path / kind)
        assert done.returncode == 0 and "matches" in done.stdout, done.stdout + done.stderr
    assert not list(tmp_path.rglob("injected"))

    for kind in ("spirv", "binary"):
        assert read_manifest(tmp_path / f"moved {kind}")["program"]["units"][0]["language"] == kind
    assert np.fromfile(tmp_path / "moved spirv/memory-0.after", np.int32)[0] == 77
    views = read_manifest(tmp_path / "moved views")
    assert [it.get("object") for it in views["arguments"]] == [0, 1, 0, None, None, None]
    assert views["objects"][1] == {"memory": 0, "offset": 512, "size": 256}


def test_launches_are_chosen_and_equal_data_is_stored_once(tool: Tool, tmp_path: Path) -> None:
    choice = ["--kernel", "scale", "--launch", "2", "--launch", "3"]
    assert tool("capture", "-o", "some", *choice, client="variety.py steps").stdout == "-41.0\n"
    second, third = sorted((tmp_path / "some").iterdir())
    assert (second.name, third.name) == ("0002-scale", "0003-scale")
    assert np.fromfile(second / "memory-0.after", np.float32)[10] == 31
    assert (second / "memory-0.after").samefile(third / "memory-0.before")
    assert (second / "memory-1.before").samefile(third / "memory-1.after")

    tool("capture", "-o", "some", "--launch", "2", client="variety.py steps")
    assert (tmp_path / "some/0002-scale-2/manifest.json").exists()


def test_the_limit_is_announced_and_leaves_whole_captures(tool: Tool, tmp_path: Path) -> None:
    done = tool("capture", "-o", "few", "--limit", "1", client="variety.py large")
    assert done.stdout == "5\n"
    assert done.stderr.count("size limit of 1 MiB") == 1
    assert os.listdir(tmp_path / "few") == ["0001-count"]
    tool("replay", "few/0001-count")


def test_a_launch_that_never_ended_is_kept(tool: Tool, tmp_path: Path) -> None:
    tool("capture", "-o", "cut", client="variety.py interrupted", status=3)
    (tmp_path / "ends.cl").write_text("kernel void endless(global int *p) {}")
    done = tool("replay", "cut/0001-endless", "--source", "ends.cl", status=1)
    assert "manifest.json" in done.stderr and "never ended" in done.stderr


@pytest.mark.parametrize("folder", STORED, ids=lambda it: f"{it.parent.name}/{it.name}")
def test_captures_of_earlier_releases_replay(tool: Tool, folder: Path) -> None:
    assert json.loads(tool("replay", folder, "--json").stdout)["matches"]


def test_an_edited_kernel_is_compared_and_timed(tool: Tool, launch: Path, tmp_path: Path) -> None:
    source = (launch / "program.cl").read_text()
    edited = source.replace("+ BIAS", "+ BIAS + (get_global_id(0) >= 9) / 1024.0f")
    (tmp_path / "edited.cl").write_text("\ufeff" + edited.replace("\n", "\r\n"))
    replay = ["replay", launch, "--source", "edited.cl"]
    difference = "argument 0 (`out`), element 9 at byte 36: 19.000977, recorded as 19.0; 247 of 256"
    assert difference in tool(*replay, status=1).stdout
    tool(*replay, "--tolerance", "1e-5", status=1)
    timed = tool(*replay, "--tolerance", "1e-4", "--repeat", "4", "--json")
    assert len(json.loads(timed.stdout)["seconds"]) == 4

    tool("export", launch, "-o", "out")
    (tmp_path / "out/program.cl").write_text(edited)
    done = make_run(tmp_path / "out")
    assert done.returncode != 0 and "out, at byte 36" in done.stdout
    assert make_run(tmp_path / "out", "TOLERANCE=1e-4").returncode == 0
    assert "not empty" in tool("export", launch, "-o", "out", status=1).stderr


def test_the_tolerance_covers_integers(tool: Tool, tmp_path: Path) -> None:
    tool("capture", "-o", "all", "--launch", "1", client="variety.py namesakes")
    edited = "kernel void twin(global int *p) { p[1] = VALUE - 2; }"
    (tmp_path / "edited.cl").write_text(edited)
    replay = ["replay", "all/0001-twin", "--source", "edited.cl", "--tolerance"]
    assert "-102, recorded as -100" in tool(*replay, "0.009", status=1).stdout
    tool(*replay, "0.011")

    tool("export", "all/0001-twin", "-o", "out")
    (tmp_path / "out/program.cl").write_text(edited)
    assert "-102, recorded as -100" in make_run(tmp_path / "out", "TOLERANCE=0.009").stdout
    assert make_run(tmp_path / "out", "TOLERANCE=0.011").returncode == 0


def test_a_platform_is_chosen_by_name(tool: Tool, launch: Path) -> None:
    tool("replay", launch, "--platform", "FERRO")
    assert '["ferrocl"]' in tool("replay", launch, "--platform", "absent", status=1).stderr


def test_a_damaged_file_is_named(tool: Tool, launch: Path) -> None:
    def refusal(file: str) -> str:
        message = tool("replay", launch, status=1).stderr
        assert str(launch / file) in message
        return message

    data = launch / "memory-0.after"
    whole = data.read_bytes()
    data.write_bytes(whole[:-1] + b"?")
    assert "checksum" in refusal(data.name)
    data.write_bytes(whole[:100])
    assert "100 bytes" in refusal(data.name)
    data.unlink()
    assert "No such file" in refusal(data.name)
    (launch.parent / "outside").write_bytes(whole)
    data.symlink_to(launch.parent / "outside")
    assert "symbolic link" in refusal(data.name)
    (launch / "manifest.json").write_text('{"format": "ferrocl-cap')
    assert "damaged" in refusal("manifest.json")


@pytest.mark.parametrize(
    ("place", "value", "reason"),
    [
        ("memory.0.before.file", "../outside", "outside the capture"),
        ("program.units.0.data.file", "/outside", "outside the capture"),
        ("program.units.0.include_folders", ["a/../.."], "outside the capture"),
        ("program.units.0.options", "-I ..", "outside the capture"),
        ("program.units", [], "one unit"),
        ("objects.0.offset", 2**64 - 1, "inside its memory"),
        ("arguments.0.object", 9, "missing"),
        ("range.local", [1, 1], "one length"),
        ("version", 999, "version 999"),
    ],
)
def test_a_bad_manifest_is_refused(
    tool: Tool, launch: Path, place: str, value: object, reason: str
) -> None:
    manifest = parent = read_manifest(launch)
    *path, last = place.split(".")
    for step in path:
        parent = parent[int(step) if step.isdigit() else step]
    parent[last] = value
    (launch / "manifest.json").write_text(json.dumps(manifest))
    for arguments in (["replay"], ["export", "-o", "out"]):
        message = tool(*arguments, launch, status=1).stderr
        assert "manifest.json" in message and reason in message
