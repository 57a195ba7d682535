"""Timing a command, or an edit under a server, with the memory that it took."""

import os
import socket
import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

import psutil
from tools import OURS, PEERS, PROOFPAGES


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


def wait_until_idle(pid, patience=60):
    """A server may show its first pages long before it has finished the rest."""
    server, end = psutil.Process(pid), time.monotonic() + patience
    while server.cpu_percent(2) > 20 and time.monotonic() < end:
        continue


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
def served(root, tool=PROOFPAGES):
    """Yields the server's process id, and a function that waits until a page shows a text.

    That returns the seconds it took, and leaves the page in its `page`.
    """
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]

    def shown(name, text, patience=600):
        start, shown.page = time.perf_counter(), ""
        address = f"http://127.0.0.1:{port}/{name if '/' in name else tool.address(name)}"
        while text not in shown.page:
            if server.poll() is not None:
                log.seek(0)
                raise SystemExit(f"{command} ended:\n{log.read()[-3000:]}")
            if time.perf_counter() - start > patience:
                raise TimeoutError(f"{tool.name}: {name} never showed {text}")
            time.sleep(max(0.02, (time.perf_counter() - start) / 100))
            with suppress(OSError, HTTPException), urlopen(address, timeout=patience) as answer:
                shown.page = answer.read().decode()
        return time.perf_counter() - start

    command = [str(word).replace("PORT", str(port)) for word in tool.server]
    env = _environment(root, command[0])
    with (
        tempfile.TemporaryFile("w+") as log,
        psutil.Popen(command, cwd=root, env=env, stdout=log, stderr=log) as server,
    ):
        try:
            yield server.pid, shown
        finally:
            _end(server, root)


def _end(server, root):
    """Quarto's kernels are no children of its server. They are known by their folder."""
    processes = []
    with suppress(psutil.Error):
        processes = [server, *server.children(recursive=True)]
    for process in psutil.process_iter(["cwd", "cmdline"]):
        is_kernel = any("jupyter" in w or "ipykernel" in w for w in process.info["cmdline"] or [])
        if is_kernel and Path(process.info["cwd"] or "/").is_relative_to(root):
            processes.append(process)
    for process in processes:
        with suppress(psutil.Error):
            process.terminate()
