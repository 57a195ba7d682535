"""A kernel that stays alive after its run, and can run again from any cell."""

import json
import os
import re
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import psutil

from proofpages.posts.model import Cell
from proofpages.posts.post import Post
from proofpages.run.inputs.journal import Act, Seen
from proofpages.run.inputs.kinds import WRITES, Inputs, Kind, changed
from proofpages.run.inputs.present import Present
from proofpages.run.kernels.execute import FINISH, Cancelled, Died
from proofpages.run.kernels.preload import Forecast
from proofpages.run.kernels.watched import WatchedSession
from proofpages.run.model import CellRun, Failure, Run
from proofpages.run.progress import log

IDLE_SECONDS = 1800
_MOST_CHECKPOINTS = 200
# How long a cell has to give way, and a kernel to note or restore a checkpoint.
_INTERRUPT_SECONDS, _CALL_SECONDS = 2, 30
_WEIGHING_SECONDS = 0.25
_CHECKPOINTS = "__import__('proofpages.run.kernels.checkpoints', fromlist=['_']).CHECKPOINTS"
# Code with these could tell that checkpoints hold its objects.
_LOOKS_AT_MEMORY = {"gc", "weakref", "tracemalloc", "psutil", "resource", "memory_profiler"}
_COUNTS = re.compile(r"getrefcount|memory_(allocated|reserved|summary|stats|info)|mem_get_info")


def memory_limit() -> float:
    """Returns the most bytes that an idle kernel may hold."""
    asked = os.environ.get("PROOFPAGES_PREVIEW_MB", "")
    return int(asked) * 1e6 if asked.isdigit() else psutil.virtual_memory().total / 4


def cells_in_common(one: list[Cell], other: list[Cell]) -> int:
    """Returns how many cells from the top would run alike."""
    for at, pair in enumerate(zip(one, other, strict=False)):
        if len({(type(cell), cell.code, cell.inline, cell.options.error) for cell in pair}) > 1:
            return at
    return min(len(one), len(other))


class LiveSession(WatchedSession):
    def __init__(self, *args: Any, wanted: Callable[[], list[Cell]]) -> None:
        """`wanted` gives the post's newest cells. A cancelled run goes on until they differ."""
        super().__init__(*args)
        self.wanted, self.born = wanted, time.time_ns()
        # The cells that have run well, each with the length of the journal after it.
        self.done: list[tuple[Cell, CellRun, int]] = []
        self.inputs: Inputs = {}
        # While this holds, the kernel has only ever run cells from the top, one after another.
        self.is_clean = True
        # It could not go back to a checkpoint, and so ran nothing.
        self.is_lost = False
        self._oldest, self._marked = 1, ""
        self._is_in_cell = self._has_paused = self._has_finished = False
        self._is_large, self._next_weighing = False, 0.0
        self._guard = threading.Lock()
        self._is_kept = self.kernel.probed
        self._idle: threading.Timer | None = None

    @property
    def is_idle(self) -> bool:
        return self._idle is not None

    def take_up(self, post: Post, present: Present) -> int:
        """Returns the cell from which the post can go on here, which it then must; or else 0."""
        with self._guard:
            if not self._idle or self.kernel.exit_code() is not None:
                return 0
            first = cells_in_common([cell for cell, _, _ in self.done], post.cells)
            first = min(first, self._first_to_use_a_change(post, present))
            if first < self._oldest:
                return 0
            self._idle.cancel()
            self._idle = None
            return first

    def _first_to_use_a_change(self, post: Post, present: Present) -> int:
        own = {each.subject for each in self.inputs if each.kind in WRITES}
        different = [
            each for each in changed(self.inputs, present, post) if each.subject not in own
        ]
        if any(each.kind is not Kind.FILE for each in different):
            return 0
        # The journal has each file where it was first read.
        journal = self.kernel.journal.read_bytes() if different else b""
        paths = (json.dumps(str(present.path(each.subject))).encode() for each in different)
        first_read = min(map(journal.find, paths), default=float("inf"))
        return sum(length <= first_read for _, _, length in self.done)

    def may_differ(self, run: Run, code: Forecast) -> bool:
        """Whether a kernel with no checkpoints might have given another run."""
        if "delayed" in self._marked or (run.failure and "held" in self._marked):
            return True
        sources = [cell.code for cell in self.cells]
        sources += [source.decode(errors="replace") for source in code.modules.values()]
        return bool(code.imports & _LOOKS_AT_MEMORY) or any(map(_COUNTS.search, sources))

    def _run(self, post: Post, run: Run, first: int) -> None:
        if first and not (self._has_paused and first == len(self.done)):
            self.is_clean = False
            self._call(f"{_CHECKPOINTS}.rewind({first})")
            self.is_lost = not self._is_kept
        if self.is_lost:
            del self.transcript.cells[:]
            return
        del self.done[first:], self.transcript.cells[first:]
        self.transcript.size = sum(len(o.content) for each in self.transcript.cells for o in each)
        for result, (_, earlier, _) in zip(run.cells, self.done, strict=False):
            result.raised = earlier.raised
        self._has_paused = self._has_finished = False
        super()._run(post, run, first)
        if self._is_in_cell and self._is_kept and self.exit_code is None:
            self.kernel.jupyter.interrupt_kernel()
            self._call("0", _INTERRUPT_SECONDS)
        self._is_in_cell = False

    def _is_unwanted(self) -> bool:
        if not self.cancel.is_set():
            return False
        return not self._is_kept or self.at >= cells_in_common(self.cells, self.wanted())

    def _cell(self, at: int, cell: Cell, result: CellRun) -> Failure | None:
        self.at = at
        if self._is_unwanted():
            self._has_paused = True
            raise Cancelled
        self._is_in_cell = True
        failure = super()._cell(at, cell, result)
        self._is_in_cell = False
        if self._is_kept:
            self._mark(at + 1, is_last=not failure and at + 1 == len(self.cells))
        if not failure:
            self.done.append((cell, result, self.kernel.journal.stat().st_size))
        return failure

    def _mark(self, cell: int, *, is_last: bool) -> None:
        # Finding a kernel's children means looking at every process of the machine.
        if "held" in self._marked and time.monotonic() > self._next_weighing:
            self._is_large = self._memory() > memory_limit() / 2
            self._next_weighing = time.monotonic() + _WEIGHING_SECONDS
        self._oldest = max(self._oldest, cell - (1 if self._is_large else _MOST_CHECKPOINTS))
        mark = f"{_CHECKPOINTS}.mark({cell}, {self._oldest})"
        # In one message, since the page waits for each.
        self._marked = self._call(f"{FINISH} or {mark}" if is_last else mark)
        self._has_finished = is_last and self._is_kept

    def _finish(self, failed: bool) -> None:
        if not self._has_finished:
            super()._finish(failed)

    def _call(self, expression: str, seconds: float = _CALL_SECONDS) -> str:
        """Returns the value as text. Nothing cancels this. A kernel that fails it is not kept."""
        self.deadline, self.next_look = time.monotonic() + seconds, 0
        cancel, minds_files = self.cancel, self.minds_files
        self.cancel, self.minds_files = threading.Event(), False
        answer: dict[str, Any] = {}
        with suppress(TimeoutError, Died):
            asked = {"value": expression}
            reply = self._send("", lambda *_: None, silent=True, user_expressions=asked)
            answer = reply.get("user_expressions", {}).get("value", {})
        self.cancel, self.minds_files = cancel, minds_files
        if answer.get("status") == "ok":
            return answer["data"]["text/plain"]
        log.debug("This kernel cannot preview: %s", answer.get("evalue", "it does not answer"))
        self._is_kept = False
        return "delayed"

    def _memory(self) -> int:
        total = 0
        with suppress(psutil.Error):
            kernel = psutil.Process(getattr(self.kernel.jupyter.provisioner, "pid", None))
            total = sum(each.memory_info().rss for each in (kernel, *kernel.children(True)))
        return total

    def _end(self) -> Seen:
        seen = Seen(self.kernel.journal)
        self._native_output()  # What an interrupted cell left belongs to no other.
        if self._is_kept and self.done and (size := self._memory()) > memory_limit():
            log.info("No preview: the kernel's %d MB are over PROOFPAGES_PREVIEW_MB.", size / 1e6)
            self._is_kept = False
        has_failed = self.exit_code is not None or seen[Act.NEEDS_PRIVILEGE]
        with self._guard:
            if has_failed or not self._is_kept or not self.done:
                return super()._end()
            self._idle = threading.Timer(IDLE_SECONDS, self.retire)
            self._idle.daemon = True
            self._idle.start()
        return seen

    def retire(self) -> None:
        """End the kernel now, or else when its run ends."""
        with self._guard:
            self._is_kept = False
            if self._idle:
                self._idle.cancel()
                self._idle = None
                super()._end()
