"""Fresh Debian roots, in which a package sees neither the source tree nor LLVM."""

import functools
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

PROJECT = Path(__file__).resolve().parents[2]


class Root:
    def __init__(self, folder, home):
        self.folder = folder
        self.home = home

    def attempt(self, script):
        """Runs a script with no network and no variable. The home has its outside path."""
        mounts = ["--bind", self.folder, "/", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"]
        mounts += ["--ro-bind", "/sys", "/sys", "--bind", self.home, self.home]
        shell = ["env", "-i", f"HOME={self.home}", "PATH=/usr/bin:/bin", "sh", "-ec", script]
        user = ["setpriv", "--reuid=1000", "--regid=1000", "--clear-groups"]
        subprocess.run(["chown", "-R", "1000:1000", self.home], check=True)
        command = ["bwrap", *mounts, "--unshare-net", "--chdir", self.home, *user, *shell]
        return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    def run(self, script):
        done = self.attempt(script)
        assert done.returncode == 0, done.stdout
        return done.stdout

    def download(self, *packages):
        """Brings the wheels that suit this root's Python and glibc into `wheels`."""
        python = self.run("python3 -c 'import sys; print(*sys.version_info[:2], sep=\".\")'")
        glibc = int(self.run("getconf GNU_LIBC_VERSION").split(".")[1])
        tags = ["manylinux2014", *(f"manylinux_2_{minor}" for minor in range(17, glibc + 1))]
        options = [f"--platform={tag}_{os.uname().machine}" for tag in tags]
        options += [f"--python-version={python.strip()}", "--only-binary=:all:", "--quiet"]
        pip = [sys.executable, "-m", "pip", "download", "--dest", self.home / "wheels"]
        subprocess.run([*pip, *options, *packages], check=True)


@pytest.fixture(scope="session")
def bootstrap(tmp_path_factory):
    @functools.cache
    def folder(suite, packages):
        path = tmp_path_factory.mktemp(suite)
        path.chmod(0o755)
        include = ",".join(["python3-venv", "libstdc++6", *packages])
        command = ["mmdebstrap", "--quiet", "--variant=essential", f"--include={include}"]
        subprocess.run([*command, suite, path, *os.environ.get("MIRROR", "").split()], check=True)
        return path

    return folder


@pytest.fixture
def root(bootstrap):
    home = Path(subprocess.check_output(["mktemp", "-d", "-p", "/var/tmp"], text=True).strip())
    shutil.copy(PROJECT / "examples/python/row_sums.py", home)
    yield lambda suite, *packages: Root(bootstrap(suite, packages), home)
    shutil.rmtree(home)
