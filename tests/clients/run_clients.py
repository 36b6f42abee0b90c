#!/usr/bin/env python3
"""Installs real programs, runs each on a build of ferrocl, and prints the table of docs/clients.md.

    tests/clients/run_clients.py target/release/libferrocl.so [NAME...]

A client passes if its check does, and if the driver's own trace shows that it was used.
Packages from PyPI and conda-forge go into an environment for each client, under --home.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
TIME_LIMIT_SECONDS = 1800


@dataclass
class Client:
    """One table of clients.toml."""

    name: str
    work: str
    command: str
    expect: str = ""
    debian: list[str] = field(default_factory=list)
    pypi: list[str] = field(default_factory=list)
    conda: list[str] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    only_queries: bool = False


class ClientError(Exception):
    """A client failed, with the text that says how."""


def install(client: Client, environment: Path) -> str:
    """Returns the client's version: that of the package that has one fixed, or else Debian's."""
    if client.debian:
        installer = [str(ROOT / "packaging/install-missing"), *client.debian]
        subprocess.run(installer, stdout=sys.stderr, check=True)
    if client.conda and not environment.exists():
        create = [os.environ.get("CONDA", "micromamba"), "create", "--yes", "--quiet"]
        place = ["--prefix", str(environment), "--channel", "conda-forge"]
        subprocess.run([*create, *place, *client.conda], stdout=sys.stderr, check=True)
    if client.pypi:
        if not (environment / "bin/pip").exists():
            subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        pip = [str(environment / "bin/pip"), "--disable-pip-version-check"]
        subprocess.run([*pip, "install", "--quiet", *client.pypi], stdout=sys.stderr, check=True)
    if fixed := re.search(r"=([0-9.]+)", " ".join(client.pypi + client.conda)):
        return fixed[1]
    query = ["dpkg-query", "-W", "-f", "${source:Upstream-Version}", client.debian[0]]
    return re.split("[+~]", subprocess.check_output(query, text=True))[0]


def check(client: Client, driver: Path, environment: Path, folder: Path) -> None:
    """Runs the client in `folder`, from a cold cache and with only `driver` to choose."""
    (folder / "vendors").mkdir()
    (folder / "vendors/ferrocl.icd").write_text(f"{driver}\n")
    trace = folder / "trace"
    trace.touch()
    variables = {
        "CHECKS": str(HERE / "checks"),
        "EXAMPLES": str(ROOT / "examples"),
        "VIRTUAL_ENV": str(environment),
        "PATH": f"{environment / 'bin'}:{os.environ['PATH']}",
        "HOME": str(folder),
        "XDG_CACHE_HOME": str(folder / "cache"),
        "OCL_ICD_VENDORS": str(folder / "vendors"),
        "FERROCL_CACHE_DIR": str(folder / "cache/ferrocl"),
        "FERROCL_TRACE": str(trace),
        "PYOPENCL_CTX": "0",
    }
    done = subprocess.run(
        ["timeout", str(TIME_LIMIT_SECONDS), "bash", "-euo", "pipefail", "-c", client.command],
        cwd=folder,
        env=os.environ | variables | client.variables,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    if done.returncode != 0:
        raise ClientError(f"{done.stdout}\nIt ended with the status {done.returncode}.")
    if not re.search(client.expect, done.stdout, re.MULTILINE):
        raise ClientError(f"{done.stdout}\nIts output lacks /{client.expect}/.")
    with trace.open(errors="replace") as calls:
        launches = sum(bool(re.search(r"clEnqueueNDRangeKernel\(.*= CL_SUCCESS", c)) for c in calls)
    if trace.stat().st_size == 0 or (launches == 0 and not client.only_queries):
        raise ClientError(f"{done.stdout}\nIt did not use ferrocl.")


def main() -> int:
    tables = tomllib.loads((HERE / "clients.toml").read_text())
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("driver", type=Path, help="the driver's library")
    parser.add_argument("names", nargs="*", help=f"some of: {', '.join(tables)}")
    parser.add_argument("--home", type=Path, default=ROOT / "target/clients")
    args = parser.parse_intermixed_args()
    if unknown := [name for name in args.names if name not in tables]:
        parser.error(f"no such client: {', '.join(unknown)}")
    if not args.driver.is_file():
        parser.error(f"no driver at {args.driver}")

    print("| Client | Version | What is run and checked | Result |\n|---|---|---|---|", flush=True)
    failures = 0
    for client in (Client(name, **tables[name]) for name in args.names or tables):
        environment, version, result = args.home.resolve() / client.name, "", "passes"
        try:
            version = install(client, environment)
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
                check(client, args.driver.resolve(), environment, Path(folder))
        except (ClientError, subprocess.CalledProcessError) as error:
            print(f"{client.name} failed:\n{str(error)[-4000:]}", file=sys.stderr)
            result, failures = "FAILS", failures + 1
        print(f"| {client.name} | {version} | {client.work} | {result} |", flush=True)
    return min(failures, 1)


if __name__ == "__main__":
    sys.exit(main())
