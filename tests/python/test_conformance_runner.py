"""The conformance runner, on a sample of piglit and on a made-up suite that misbehaves."""

import subprocess
import sys
import sysconfig
from pathlib import Path

PIGLIT = Path("/usr/lib", sysconfig.get_config_var("MULTIARCH"), "piglit")

MADE_UP_SUITE = r"""#!/bin/sh
verdict() { printf '{\n\t\t"x": "%s"\n}' "$1" >"$CL_CONFORMANCE_RESULTS_FILENAME"; }
[ "$1" = --list ] || echo "$1" >>calls
case $1 in
--list) printf '\t%s\n' passes skips fails crashes hangs is_silent ;;
passes) verdict pass ;;
skips) verdict skip ;;
fails) verdict fail; exit 1 ;;
crashes) verdict pass; kill -SEGV $$ ;;
hangs) sleep 600 ;;
esac
"""


def runner(root: Path, output: Path, *arguments: object) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, root / "tests/conformance/run.py", "--output", output, *arguments]
    return subprocess.run(list(map(str, command)), capture_output=True, text=True)


def test_piglit_sample(root: Path, tmp_path: Path) -> None:
    host = runner(root, tmp_path, PIGLIT, "-j2", "piglit/api/*", "piglit/custom/*")
    assert host.returncode == 0, host.stdout + host.stderr
    kernels = runner(root, tmp_path, PIGLIT, "-j2", "--every", 16, "piglit/program/*")
    assert kernels.returncode == 0, kernels.stdout + kernels.stderr


def test_outcomes_expectations_and_resuming(root: Path, tmp_path: Path) -> None:
    program = tmp_path / "api/test_api"
    program.parent.mkdir()
    program.write_text(MADE_UP_SUITE)
    program.chmod(0o755)
    expectations = tmp_path / "expected.toml"

    def run(skip: str, fail: list[str], *more: str) -> subprocess.CompletedProcess[str]:
        expectations.write_text(
            f'[[skip]]\nreason = "r"\ntests = ["{skip}"]\n[[fail]]\nreason = "r"\ntests = {fail}'
        )
        options = ["--expectations", expectations, "--time-limit", 2, *more]
        return runner(root, tmp_path / "out", tmp_path, *options)

    def calls() -> list[str]:
        return (program.parent / "calls").read_text().split()

    failing = ["*/fails", "*/crashes", "*/hangs", "*/is_silent"]
    first = run("*/skips", failing)
    assert first.returncode == 0, first.stdout + first.stderr
    assert first.stdout.endswith("\n1 passed, 4 failed, 1 skipped\n")

    resumed = run("*/skips", [*failing, "*/passes"], "--resume")
    assert resumed.returncode == 1
    assert "unexpected pass in place of fail" in resumed.stdout
    assert len(calls()) == 6

    assert run("none", failing, "--retry").returncode == 1
    assert calls()[6:] == ["skips"]
