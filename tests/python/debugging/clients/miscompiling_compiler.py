"""Stands in for ferrocl-compiler, and replaces one 32-bit constant in all code that it makes."""

import os
import socket
import subprocess
import sys
import threading

OLD, NEW = (int(os.environ[name]).to_bytes(4, "little") for name in ("OLD", "NEW"))
driver = socket.socket(fileno=0)
compiler, theirs = socket.socketpair()
subprocess.Popen([os.environ["REAL_COMPILER"], *sys.argv[1:]], stdin=theirs)
theirs.close()


def answer() -> None:
    while data := compiler.recv(1 << 20):
        driver.sendall(data.replace(OLD, NEW))


threading.Thread(target=answer, daemon=True).start()
while data := driver.recv(1 << 20):
    compiler.sendall(data)
