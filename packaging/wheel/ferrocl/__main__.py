"""Starts the `ferrocl` command, which finds the driver relative to its own file."""

import os
import signal
import sys


def main() -> None:
    command = os.path.join(os.path.dirname(__file__), "bin", "ferrocl")
    # Python ignores these, and the programs under `ferrocl run` would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(command, ["ferrocl", *sys.argv[1:]])


if __name__ == "__main__":
    main()
