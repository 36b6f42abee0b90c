"""`ferrocl compare` times a program through the loader alone. Here ferrocl plays every driver."""

import json
import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest

Tool = Callable[..., subprocess.CompletedProcess[str]]


def seen_by_client(done: subprocess.CompletedProcess[str]) -> list[dict]:
    return [json.loads(line) for line in done.stderr.splitlines() if line.startswith("{")]


def test_each_installed_driver_runs_cold_and_again(
    tool: Tool, ferrocl: Path, tmp_path: Path
) -> None:
    vendors, cache = tmp_path / "vendors", tmp_path / "real cache"
    vendors.mkdir()
    (tmp_path / "libpeer.so").symlink_to(ferrocl.with_name("libferrocl.so"))
    (vendors / "peer.icd").write_text(f"{tmp_path}/libpeer.so\n")
    (vendors / "ferrocl.icd").write_text("/installed/libferrocl.so\n")
    variables = {"OCL_ICD_VENDORS": vendors, "FERROCL_CACHE_DIR": cache, "XDG_CACHE_HOME": cache}
    done = tool("compare", "--json", client="timed.py", **variables)
    own, peer = json.loads(done.stdout)["drivers"]
    assert (own["name"], peer["name"]) == ("ferrocl", "peer")
    assert not cache.exists()

    seen = seen_by_client(done)
    assert [it["was_cached"] for it in seen] == [False, False, True, True]
    assert not any(it["is_gpu"] for it in seen)
    in_order = [driver["runs"][index] for index in (0, 1) for driver in (own, peer)]
    for run, client in zip(in_order, seen, strict=True):
        kernels = run["kernels"]
        assert {name: it["launches"] for name, it in kernels.items()} == {"spin": 3, "brief": 50}
        assert kernels["spin"]["seconds"] == pytest.approx(client["spin"])
        assert run["all_kernels"]["seconds"] > kernels["spin"]["seconds"]
        assert 0 < run["builds"]["seconds"] < client["building"]
        assert run["builds"]["seconds"] < run["calls"]["seconds"] < run["process"]["seconds"]
        assert run["untimed_launches"] == 0
    first, second = in_order[:2]
    assert first["calls"]["ratio"] is None
    ratio = second["calls"]["seconds"] / first["calls"]["seconds"]
    assert second["calls"]["ratio"] == pytest.approx(ratio)


def test_named_drivers_get_their_variables_and_a_failure_no_ratio(
    tool: Tool, ferrocl: Path
) -> None:
    drivers = ["-d", "ferrocl", "-d", f"sick={ferrocl.with_name('libferrocl.so')}"]
    options = ["--env", "sick:STATUS=3", "--runs", "1", "--as-gpu"]
    done = tool("compare", *drivers, *options, client="timed.py", status=1)
    assert [it["is_gpu"] for it in seen_by_client(done)] == [True, True]
    lines = done.stdout.splitlines()
    assert lines[0].split() == ["cold", "ferrocl", "sick"]
    assert lines[1].startswith("whole process") and "×" not in lines[1]
    assert any(line.startswith("  spin × 3 ") for line in lines)
    assert lines[-1] == "Run 1 on sick failed with status 3."


def test_mistakes_are_named(tool: Tool) -> None:
    def refusal(*options: str) -> str:
        return tool("compare", *options, "--", "true", status=1).stderr

    assert "neither a file nor an installed driver (ferrocl)" in refusal("-d", "absent")
    assert "two drivers are called `ferrocl`" in refusal("-d", "ferrocl", "-d", "ferrocl")
    assert "no driver is called `pocl`" in refusal("--env", "pocl:A=1")
    assert "made no call" in tool("compare", "--", "true").stdout
    assert tool("compare", "--", "./absent", status=127).stderr.count("cannot run") == 1
