"""A run under `serve`: its page can follow it, and it stops when a file that it read changes."""

import os
import time
from dataclasses import dataclass, replace
from typing import Any

from proofpages.posts.model import Cell
from proofpages.posts.post import Post
from proofpages.run.inputs.files import touched
from proofpages.run.inputs.journal import Act, Seen
from proofpages.run.inputs.privacy import secret_values
from proofpages.run.kernels.execute import Cancelled, Session
from proofpages.run.model import STREAMS, CellRun, Failure, Output, Run, is_binary
from proofpages.run.outputs.cleaning import ESCAPE, drop_noise, settle

_LOOK_SECONDS = 0.25
# How much of a running cell's text is shown: its last messages, and of those the last characters.
_TAIL_MESSAGES, _TAIL = 2000, 20_000
# Below printed text, old warnings must not push its newest lines out of sight.
_ERROR_LINES = 4
_PICTURES = ("image/png", "image/jpeg")


@dataclass
class Activity:
    """The cell that is running, by its number from 0, and what it has shown so far."""

    cell: int
    seconds: float
    printed: str
    picture: Output | None


class WatchedSession(Session):
    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.cells: list[Cell] = []
        self.at, self.at_since = 0, time.monotonic()
        self.minds_files, self.is_outdated = True, False
        self._next_check = 0.0

    def perform(self, post: Post, run: Run, first: int = 0) -> Seen:
        self.cells, self.at, self.at_since = post.cells, first, time.monotonic()
        self.is_outdated, self._began = False, time.time_ns()
        self._read_since: dict[str, int] = {}
        self._next_check = time.monotonic() + _LOOK_SECONDS
        return super().perform(post, run, first)

    def _cell(self, at: int, cell: Cell, result: CellRun) -> Failure | None:
        self.at, self.at_since = at, time.monotonic()
        return super()._cell(at, cell, result)

    def _watch(self) -> None:
        super()._watch()
        start = time.monotonic()
        if self.minds_files and start > self._next_check:
            self.is_outdated = self._has_a_file_changed()
            # A run that has read very many files is looked at less often.
            self._next_check = start + max(_LOOK_SECONDS, 30 * (time.monotonic() - start))
            if self.is_outdated:
                raise Cancelled

    def _has_a_file_changed(self) -> bool:
        seen = Seen(self.kernel.journal)
        # Programs keep their caches in hidden folders, and databases are written by their readers.
        native = {path for path in seen[Act.NATIVE_READ] if f"{os.sep}." not in path}
        native -= seen[Act.IGNORED] | seen[Act.OPENED_DATABASE]
        read = (seen[Act.READ] | seen[Act.IMPORTED] | native) - seen[Act.WROTE]
        # Without the tracer, a file that was new when it was read may be a program's work.
        since = self._began if seen[Act.TRACED] else time.time_ns()
        changed = (path for path in read if touched(path, self._read_since.setdefault(path, since)))
        return any(os.path.isfile(path) and "__pycache__" not in path for path in changed)

    def activity(self) -> Activity:
        """Returns where the run stands. Any thread may ask."""
        at, seconds = self.at, time.monotonic() - self.at_since
        shown = [
            each for cell in self.transcript.cells[at : at + 1] for each in cell[-_TAIL_MESSAGES:]
        ]
        # Each stream by itself, or a progress bar would run into every line that is printed.
        printed, errors = (self._tail(stream, shown) for stream in STREAMS)
        if printed:
            printed = "\n".join([printed, *errors.splitlines()[-_ERROR_LINES:]])
        pictures = [each for each in shown if each.kind in _PICTURES]
        return Activity(at, seconds, printed or errors, pictures[-1] if pictures else None)

    def _tail(self, stream: str, shown: list[Output]) -> str:
        """Returns the end of what the running cell has written to one stream."""
        texts = []
        for output in shown:
            if output.kind == stream:
                texts.append(output.content)
            elif output.kind == "text/plain" and stream == "stdout":
                texts.append(output.content + "\n")
        path = self.kernel.logs[stream]
        with path.open("rb") as log:
            log.seek(max(self.read_to[stream], path.stat().st_size - _TAIL))
            texts.append(log.read().decode(errors="replace"))
        # Masked before it is cut, which could leave half a secret.
        text = self._scrubbed("".join(texts)[-2 * _TAIL :])[-_TAIL:]
        return ESCAPE.sub("", settle(drop_noise(text))).strip("\n")

    def finished(self, post: Post) -> list[CellRun]:
        """Returns the results so far, as far as they are of this version of the post."""
        secrets = secret_values(Seen(self.kernel.journal), in_traceback=True)

        def masked(output: Output) -> Output:
            if is_binary(output.kind):
                return output
            return replace(output, content=self.scrub(output.content, secrets))

        results = []
        for at, (ran, cell) in enumerate(zip(self.cells[: self.at], post.cells, strict=False)):
            if ran.code != cell.code:
                break
            outputs = list(map(masked, self.transcript.outputs(at)))
            results.append(CellRun(cell.code, outputs, cell.inline))
        return results
