"""From `git clone` to the first page of `make serve`, with nothing in any installer's cache."""

import os
import socket
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from urllib.request import urlopen

import psutil
from tools import REPOSITORY

SCRIPT = 'git clone -q "$1" clone && cd clone && git checkout -q "$2" && make serve ARGS="-a $3"'
CACHES = ("PIP_CACHE_DIR", "UV_CACHE_DIR", "npm_config_cache")
OUTER = ("MAKE", "MFLAGS", "ARGS", "VIRTUAL_ENV", "PYTHONDONTWRITEBYTECODE")


def first_page(commit, folder):
    """Returns the seconds on the clock, and those of the processor."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{free.getsockname()[1]}"
    env = {name: value for name, value in os.environ.items() if not name.startswith(OUTER)}
    env |= {name: str(folder / name) for name in CACHES}
    command = ["sh", "-c", SCRIPT, "sh", REPOSITORY, commit, address]
    start, page = time.perf_counter(), b""
    with (
        open(folder / "log", "w") as log,
        psutil.Popen(command, cwd=folder, env=env, stdout=log, stderr=log) as shell,
    ):
        while b"</html>" not in page:
            if shell.poll() is not None:
                raise SystemExit(f"make serve ended:\n{(folder / 'log').read_text()[-3000:]}")
            time.sleep(0.1)
            with suppress(OSError), urlopen(f"http://{address}/") as answer:
                page = answer.read()
        seconds, used = time.perf_counter() - start, 0
        processes = [shell, *shell.children(recursive=True)]
        for process in processes:
            with suppress(psutil.Error):
                used += sum(process.cpu_times()[:4])  # Its own, and its ended children's.
        for process in processes:
            with suppress(psutil.Error):
                process.terminate()
        psutil.wait_procs(processes, timeout=10)
    return seconds, used


def report(commits):
    print("\n| Fresh clone to first page | Clock | Processor |\n|---|--:|--:|")
    for commit in commits:
        with tempfile.TemporaryDirectory() as folder:
            seconds, used = first_page(commit, Path(folder))
        print(f"| {commit} | {seconds:.0f} s | {used:.0f} s |")
