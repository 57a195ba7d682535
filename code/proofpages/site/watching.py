"""Under `mkdocs serve`, notices changes to whatever a post uses outside the docs folder."""

import os
import threading
import time
from contextlib import suppress

from proofpages.disk import write_atomically
from proofpages.run.files import Files

_INTERVAL = 0.25


class Watcher:
    """MkDocs watches one file of ours, which we change when there is a reason to rebuild.

    By itself it could watch only the folders that exist at its start, and each .pyc would count.
    """

    def __init__(self, files: Files) -> None:
        self.files, self.bell = files, files.project.cache / "serve" / "bell"
        self.further: set[str] = set()
        self.seen = self._look()
        self.ring()
        self.rung = False

    def follow(self, paths: set[str]) -> None:
        """Also watch these, which may lie outside the project."""
        new = paths - self.further
        self.seen |= {path: _state(path) for path in new}
        self.further = self.further | new

    def ring(self, _: object = None) -> None:
        self.rung = True
        write_atomically(self.bell, b"%d" % time.time_ns())

    def start(self) -> None:
        # A run may have ended before MkDocs began to watch.
        if self.rung:
            threading.Timer(1, self.ring).start()
        threading.Thread(target=self._watch, daemon=True).start()

    def _look(self) -> dict[str, object]:
        project = self.files.project
        own = self.files.walk(project.root, (project.docs,))
        records = map(str, project.records.rglob("*.json"))
        stamps = map(str, project.cache.glob("checked/*.json"))
        return {path: _state(path) for path in (*own, *records, *stamps, *self.further)}

    def _watch(self) -> None:
        took = 0.0
        while True:
            # A project with very many files is looked at less often.
            time.sleep(max(_INTERVAL, 10 * took))
            start = time.thread_time()
            with suppress(OSError):
                if (now := self._look()) != self.seen:
                    self.seen = now
                    self.ring()
            took = time.thread_time() - start


def _state(path: str) -> object:
    with suppress(OSError):
        stat = os.stat(path)
        return stat.st_mtime_ns, stat.st_size
    return None
