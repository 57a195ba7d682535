"""Timing a command, or an edit under a server, with the memory that it took."""

import os
import socket
import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.request import urlopen

import psutil
from tools import OURS, PEERS


def _environment(root, program):
    ours = Path(program).parent == OURS
    env = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    env["PATH"] = f"{OURS if ours else PEERS}{os.pathsep}{env['PATH']}"
    peers = {"PYTHONPATH": str(root / "code"), "QUARTO_PYTHON": str(PEERS / "python")}
    return {**env, **({} if ours else peers), "NO_MKDOCS_2_WARNING": "1"}


def megabytes(pid):
    """Of a process and all below it, with shared pages counted once."""
    total = 0
    with suppress(psutil.Error):
        for process in (top := psutil.Process(pid), *top.children(recursive=True)):
            with suppress(psutil.Error):
                memory = process.memory_full_info()
                total += getattr(memory, "pss", memory.rss)
    return total / 1e6


def timed(command, root):
    """Seconds and peak megabytes. Memory is sampled four times a second."""
    peaks, over = [0.0], threading.Event()

    def sample():
        while not over.wait(0.25):
            peaks.append(megabytes(process.pid))

    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        env = _environment(root, command[0])
        process = subprocess.Popen(command, cwd=root, env=env, stdout=log, stderr=log)
        threading.Thread(target=sample, daemon=True).start()
        process.wait()
        seconds = time.perf_counter() - start
        over.set()
        if process.returncode:
            log.seek(0)
            raise SystemExit(f"{command} failed:\n{log.read()[-3000:]}")
    return seconds, max(peaks)


def replace(path, old, new):
    text = path.read_text()
    assert old in text, f"{old} is not in {path}"
    path.write_text(text.replace(old, new))


@contextmanager
def served(root):
    """Yields the server's process id, and a function that waits until a page shows a text."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]

    def shown(name, text):
        start, page = time.perf_counter(), ""
        path = name if "/" in name else f"blog/{name}/"
        while text not in page:
            if time.perf_counter() - start > 600:
                raise SystemExit(f"{name} never showed {text}")
            time.sleep(0.02)
            with suppress(OSError), urlopen(f"http://127.0.0.1:{port}/{path}") as answer:
                page = answer.read().decode()
        return time.perf_counter() - start

    command = [OURS / "mkdocs", "serve", "-q", "-a", f"127.0.0.1:{port}"]
    with subprocess.Popen(command, cwd=root, env=_environment(root, command[0])) as server:
        try:
            yield server.pid, shown
        finally:
            server.terminate()
