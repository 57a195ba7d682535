"""Runs inside a kernel, and gives the post another date, a faster clock and another folder.

The clock's readings are kept. A later run that is given the same readings must print the same
timings, which tells them from randomness without a look at the text.
"""

import cProfile
import datetime
import importlib
import json
import os
import sys
import threading
import time
import timeit
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from proofpages.run.inputs.callers import owner
from proofpages.run.inputs.clock import CALENDAR, Builtin, replace_method

_SPEED = 7.3
# Each reading also jumps, so that "0.0 s" moves too. Packages read too often for a long jump.
_USERS_JUMP, _PACKAGES_JUMP = 1.37, 0.003
_MOST_READINGS = 1_000_000
# These keep the real clock: they time messages and timeouts, and never a result.
_MACHINERY = {
    *("ipykernel", "jupyter_client", "zmq", "tornado", "asyncio", "threading", "queue"),
    *("selectors", "concurrent", "multiprocessing", "subprocess", "socket", "ssl", "pexpect"),
}
_real_seconds, _real_time = time.perf_counter, time.time


class Shift:
    def __init__(self, date: float, alias: str, replays: bool) -> None:
        self.date, self.alias, self.replays = date, alias, replays
        self.elapsed, self.last_look, self.has_slept = 0.0, _real_seconds(), False
        self.taken: list[float] = []
        self.given = deque[float]()
        self.cells_given = deque[list[float]]()
        self.log, self.thread = "", (0, 0)

    def install(self) -> None:
        """Before any package is imported, so that none keeps a real function."""
        for name, start in (("time", self.date), ("perf_counter", 1e3), ("process_time", 1.0)):
            self._shift_reading(name, start)
        self._shift_reading("monotonic", 1e4, for_packages=False)
        for name, before in CALENDAR.items():
            self._shift_calendar(name, before)
        self._shift_dates()
        self._shift_sleep()
        self._shift_usage()
        self._shift_profiles()
        importlib.reload(timeit)  # It took its timer when it was imported.

    def begin(self, root: str, log: str) -> None:
        """The first cell is next. The readings go to `log`, or come from it."""
        self.thread = os.getpid(), threading.get_ident()
        self.elapsed, self.last_look = 0.0, _real_seconds()
        if self.replays:
            with open(log, encoding="utf-8") as file:
                self.cells_given = deque(map(json.loads, file))
        else:
            self.log = log
            open(log, "w").close()
        self.next_cell()
        if os.name == "posix":
            self._shift_folder(root)

    def next_cell(self) -> None:
        """Each cell has its own readings, so that one more in a cell puts no later one out."""
        self.taken = []
        self.given = deque(self.cells_given.popleft() if self.cells_given else ())

    def end_cell(self, _: object = None) -> None:
        if self.log:
            with open(self.log, "a", encoding="utf-8") as file:
                print(json.dumps(self.taken), file=file)
        self.next_cell()

    def _read(self, depth: int, *, for_packages: bool = True) -> float | None:
        """The seconds since the post began, or None for a caller that keeps the real clock."""
        frame = sys._getframe(depth + 1)
        is_user = owner(frame.f_code.co_filename) == "user"
        package = frame.f_globals.get("__name__", "").partition(".")[0]
        if not is_user and (package in _MACHINERY or not for_packages):
            return None
        now = _real_seconds()
        elapsed = self.elapsed + (now - self.last_look) * _SPEED
        if self.thread != (os.getpid(), threading.get_ident()):
            return elapsed
        if self.given:
            elapsed = self.given.popleft()
        elif not self.has_slept:  # A loop that sleeps is waiting, and must not time out at once.
            unevenly = 1 + len(self.taken) * 0.618 % 1
            elapsed += unevenly * (_USERS_JUMP if is_user else _PACKAGES_JUMP)
        if len(self.taken) < _MOST_READINGS:
            self.taken.append(elapsed)
        self.elapsed, self.last_look, self.has_slept = elapsed, now, False
        return elapsed

    def _shift_reading(self, name: str, start: float, *, for_packages: bool = True) -> None:
        def shift(name: str, convert: Callable[[float], float]) -> None:
            real = getattr(time, name)

            def read() -> float:
                elapsed = self._read(2, for_packages=for_packages)
                return real() if elapsed is None else convert(start + elapsed)

            Builtin(name, read)

        shift(name, float)
        shift(f"{name}_ns", lambda seconds: int(seconds * 1e9))

    def _shift_calendar(self, name: str, before: int) -> None:
        real, local = getattr(time, name), time.localtime

        def convert(*args: Any) -> Any:
            if args[before:] not in ((), (None,)) or (elapsed := self._read(2)) is None:
                return real(*args)
            moment = self.date + elapsed
            return real(
                *args[:before], local(moment) if name in ("asctime", "strftime") else moment
            )

        Builtin(name, convert)

    def _shift_dates(self) -> None:
        def moment() -> float:
            elapsed = self._read(2)
            return _real_time() if elapsed is None else self.date + elapsed

        def now(cls: Any, tz: Any = None) -> Any:
            return cls.fromtimestamp(moment(), tz)

        def utcnow(cls: Any) -> Any:
            return cls.fromtimestamp(moment(), datetime.UTC).replace(tzinfo=None)

        def today(cls: Any) -> Any:
            return cls.fromtimestamp(moment())

        replace_method(datetime.datetime, "now", now)
        replace_method(datetime.datetime, "utcnow", utcnow)
        replace_method(datetime.date, "today", today)

    def _shift_sleep(self) -> None:
        real = time.sleep

        def sleep(seconds: float) -> None:
            self.has_slept |= self.thread == (os.getpid(), threading.get_ident())
            real(seconds)

        Builtin("sleep", sleep)

    def _shift_usage(self) -> None:
        """`%time` reads the processor's time here."""
        with suppress(ImportError):
            import resource

            real = resource.getrusage

            def getrusage(who: int) -> Any:
                elapsed = self._read(1) or 0.0
                return resource.struct_rusage((elapsed, elapsed / 3, *real(who)[2:]))

            resource.getrusage = getrusage

    def _shift_profiles(self) -> None:
        """cProfile has a clock of its own, and two runs may well print the same times."""
        real = cProfile.Profile.snapshot_stats

        def snapshot_stats(profile: Any) -> None:
            real(profile)
            for function, (*counts, own, whole, callers) in profile.stats.items():
                longer = (seconds * _SPEED + _PACKAGES_JUMP for seconds in (own, whole))
                profile.stats[function] = (*counts, *longer, callers)

        cProfile.Profile.snapshot_stats = snapshot_stats  # type: ignore[assignment]

    def _shift_folder(self, root: str) -> None:
        """The files stay where they are, and the post reaches them through a link."""
        with suppress(FileExistsError):
            os.symlink("/", self.alias)
        getcwd, realpath = os.getcwd, os.path.realpath

        def resolved(path: Any, **options: Any) -> Any:
            real = realpath(path, **options)
            is_near = isinstance(real, str) and (real.startswith(root) or root.startswith(real))
            return self.alias + real if is_near else real

        os.getcwd = lambda: self.alias + getcwd()
        os.path.realpath = resolved  # type: ignore[assignment]


def asked_for() -> Shift | None:
    """The shift that this kernel's variables describe, installed."""
    settings = os.environ.get("PROOFPAGES_SHIFT")
    if not settings:
        return None
    shift = Shift(*json.loads(settings))
    shift.install()
    return shift
