"""The build's side of the warm processes: one for each list of imports, forked from a shorter."""

import os
import select
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from proofpages.run.kept.brief import Keeping
from proofpages.run.kernels.preload import Step
from proofpages.run.kernels.variation import Variation
from proofpages.run.kernels.warm import hear, say

KERNEL: Step = ("proofpages.run.kernels.kernel", None)
# These would make results depend on the terminal or the program that started the build.
_DROPPED = ("COLUMNS", "LINES", "NO_COLOR", "FORCE_COLOR", "PYTEST_CURRENT_TEST", "JPY_PARENT_PID")


def can_fork() -> bool:
    # macOS has fork, but its system libraries crash after one.
    return sys.platform == "linux" and os.environ.get("PROOFPAGES_FORK") != "0"


def project_environment(code: Path) -> dict[str, str]:
    """Returns the variables with which kernels and tests run, given the project's code folder."""
    env = {name: value for name, value in os.environ.items() if name not in _DROPPED}
    for name, first in (("PYTHONPATH", code), ("PATH", Path(sys.executable).parent)):
        env[name] = os.pathsep.join(filter(None, [str(first), env.get(name)]))
    env.setdefault("PYTHONHASHSEED", "0")
    # Some plugins set the second as they load, and a kernel may start before that.
    return {**env, "PYTHONUTF8": "1", "NO_MKDOCS_2_WARNING": "1"}


class Process:
    """A kernel under a warm process, with as much of `Popen` as Jupyter uses."""

    stdin = stdout = stderr = None

    def __init__(self, channel: socket.socket) -> None:
        self.channel = channel
        self.returncode: int | None = None
        self.pid = hear(channel)
        if not isinstance(self.pid, int):
            channel.close()
            raise OSError(self.pid or "the process that starts kernels is gone")

    def poll(self, timeout: float | None = 0) -> int | None:
        if self.returncode is None and select.select([self.channel], [], [], timeout)[0]:
            self.returncode = -9 if (code := hear(self.channel)) is None else code
            self.channel.close()
        return self.returncode

    def wait(self) -> int | None:
        return self.poll(None)

    def send_signal(self, number: int) -> None:
        with suppress(OSError):
            os.kill(self.pid, number)


class _Warm:
    """A warm process, which may still be importing. Requests wait in its socket until then."""

    def __init__(self, channel: socket.socket, is_ready: bool | None = None) -> None:
        self.channel, self._is_ready = channel, is_ready
        self._lock = threading.Lock()

    def wait(self) -> bool:
        """Returns whether its steps succeeded."""
        with self._lock:
            if self._is_ready is None:
                self._is_ready = bool(hear(self.channel))
        return self._is_ready


class Pool:
    def __init__(self, code: Path, keeping: Keeping, variation: Variation | None = None) -> None:
        self.variation = variation
        self.keeping = Keeping.REUSE if variation else keeping
        # Only this user can enter the folder, and so reach the kernels' sockets.
        short = "/tmp" if os.name == "posix" else None  # a socket's path holds about 100 bytes
        self.folder = Path(tempfile.mkdtemp(prefix="proofpages-", dir=short))
        self.usual_env = project_environment(code)
        self.env = self.usual_env | {
            "MPLBACKEND": "module://matplotlib_inline.backend_inline",
            "IPYTHONDIR": str(self.folder),  # so that nobody's start-up files run
            "PYDEVD_DISABLE_FILE_VALIDATION": "1",
        }
        if variation:
            self.env = variation.environment(self.env)
        self._lock = threading.RLock()
        self._warm: dict[tuple[Step, ...], _Warm] = {}
        self._first = self._start_first() if os.name == "posix" else None

    def _start_first(self) -> "subprocess.Popen[bytes]":
        ours, theirs = socket.socketpair()
        self._warm[()] = _Warm(ours, is_ready=True)
        program = [sys.executable, "-P", "-m", "proofpages.run.kernels.warm"]
        with theirs:
            return subprocess.Popen(
                [*program, str(theirs.fileno()), self.folder],
                pass_fds=[theirs.fileno()],
                cwd=self.folder,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )

    @property
    def supervises(self) -> bool:
        return self._first is not None

    def begin(self, steps: tuple[Step, ...]) -> _Warm:
        """Returns the process that takes these steps, without waiting for it."""
        with self._lock:
            if steps not in self._warm:
                parent = self.begin(steps[:-1])
                self._warm[steps] = _Warm(_ask(parent.channel, {"step": steps[-1]}))
            return self._warm[steps]

    def start(self, steps: tuple[Step, ...], request: dict[str, Any]) -> Process:
        # An import that failed here will fail again in the kernel, where the author sees why.
        for taken in (steps, steps[:1]):
            parent = self.begin(taken)
            if parent.wait():
                return Process(_ask(parent.channel, request))
        raise OSError("ipykernel cannot be imported")

    def close(self) -> None:
        with self._lock:
            for process in self._warm.values():
                with suppress(OSError):
                    process.channel.shutdown(socket.SHUT_RDWR)
        if self._first and self._first.returncode is None:
            self._first.wait()
            # Those that are still importing would take seconds to notice.
            with suppress(OSError):
                os.killpg(self._first.pid, 15)


def _ask(parent: socket.socket, request: dict[str, Any]) -> socket.socket:
    """Returns the socket for the answer, on which nothing is heard if the parent is gone."""
    ours, theirs = socket.socketpair()
    with theirs, suppress(OSError):
        socket.send_fds(parent, [b"?"], [theirs.fileno()])
    say(ours, request)
    return ours
