"""Which of the user's functions really run during a call."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from types import CodeType, FrameType, FunctionType
from typing import Any

from proofpages.run.kept.code import is_users


class Ran:
    def __init__(self) -> None:
        # Each piece of code, with its module's globals.
        self.code: dict[CodeType, dict[str, Any]] = {}
        self.read: set[FunctionType] = set()
        self.started_workers = False


_watching: list[Ran] = []
_FORKS = ("os.fork", "os.forkpty")
# The modules that hand work to another process, or to a thread that began before the trace.
# The rest of multiprocessing and joblib runs without any worker, under tqdm or scikit-learn.
_DISPATCHERS = (
    *("multiprocessing.popen_", "multiprocessing.pool", "concurrent.futures.process"),
    *("joblib.externals.loky.process_executor", "joblib.externals.loky.reusable_executor"),
    *("dask.", "distributed.", "ray."),
)


@cache
def _listen() -> None:
    def hook(event: str, args: tuple[Any, ...]) -> None:
        if not _watching:
            return
        # A compiler, such as AutoGraph or Numba, reads a function's code and runs its own version.
        if event == "object.__getattr__" and args[1] == "__code__":
            function = args[0]
            if type(function) is FunctionType and is_users(function.__globals__):
                _watching[0].read.add(function)
        elif event in _FORKS:
            _watching[0].started_workers = True

    sys.addaudithook(hook)


@contextmanager
def watch_functions() -> Iterator[Ran]:
    """Yields what ran, in this thread and in those that it starts."""
    ran, own, of_threads = Ran(), sys.gettrace(), threading.gettrace()
    whose: dict[Any, bool] = {}

    def trace(frame: FrameType, event: Any, argument: Any) -> Any:
        namespace = frame.f_globals
        name = namespace.get("__name__")
        if name not in whose:
            whose[name] = is_users(namespace)
            ran.started_workers |= str(name).startswith(_DISPATCHERS)
        if whose[name] and _watching:
            ran.code[frame.f_code] = namespace
        return own(frame, event, argument) if own else None

    _listen()
    _watching.append(ran)
    threading.settrace(trace)
    sys.settrace(trace)
    try:
        yield ran
    finally:
        sys.settrace(own)
        threading.settrace(of_threads)
        _watching.clear()
        ran.code |= {function.__code__: function.__globals__ for function in ran.read}
