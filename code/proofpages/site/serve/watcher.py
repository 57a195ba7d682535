"""Under `mkdocs serve`, notices changes at once, and to whatever a post uses outside docs."""

import os
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path

from proofpages.disk import write_atomically
from proofpages.posts.post import Post
from proofpages.run.inputs.files import Files
from proofpages.run.inputs.kinds import LISTINGS, READS, Input, Kind
from proofpages.run.inputs.present import Present
from proofpages.run.model import Run
from proofpages.site.host import LiveReloadServer
from proofpages.site.speedups import notices, wanted

_INTERVAL = 0.25


class Watcher:
    """MkDocs watches one file of ours, which we change when there is a reason to rebuild.

    By itself it could watch only the folders that exist at its start, and each .pyc would count.
    """

    def __init__(self, files: Files) -> None:
        self.files, self.bell = files, files.project.cache / "serve" / "bell"
        # What posts used, each with the value that the site was built from.
        self.used: dict[tuple[Input, Post], str] = {}
        self.seen = self._look()
        self.hint, self.born = threading.Event(), time.time_ns()
        self.ring()
        self.rung = False

    def follow(self, posts: list[Post], runs: dict[str, "Future[Run]"]) -> None:
        """Also watch what finished runs used, wherever it lies. MkDocs watches the docs folder."""
        used, present = {}, Present(self.files)
        for post in posts:
            for name in filter(post.other_files.get, post.other_files):
                if not present.path(name).is_relative_to(self.files.project.docs):
                    included = Input(Kind.FILE, name)
                    used[included, post] = included.value(present, post)
            run = runs.get(post.name)
            if not run or not run.done() or run.exception():
                continue
            for each, value in run.result().inputs.items():
                in_docs = present.path(each.subject).is_relative_to(self.files.project.docs)
                if each.kind is Kind.DEPENDS or (each.kind in (*READS, *LISTINGS) and not in_docs):
                    # A frozen post's data may be absent, which is no change.
                    used[each, post] = each.value(present, post) if post.frozen else value
        self.used = used

    def _has_used_changed(self) -> bool:
        used, present = self.used, Present(self.files)
        now = {(each, post): each.value(present, post) for each, post in used}
        if now == used:
            return False
        used.update(now)
        return True

    def ring(self, _: object = None) -> None:
        self.rung = True
        write_atomically(self.bell, b"%d" % time.time_ns())
        self.hint.set()

    def start(self, server: LiveReloadServer) -> None:
        server.watch(str(self.bell.parent))
        threading.Timer(1, self._catch_up, [self.rung, time.time_ns()]).start()
        threading.Thread(target=self._watch, args=[server], daemon=True).start()

    def _catch_up(self, rung: bool, until: int) -> None:
        """MkDocs watches only after its first build, during which runs end and authors save."""
        saved = ((state_of(path) or [0])[0] for path in self.files.walk(self.files.project.docs))
        if rung or any(self.born <= moment <= until for moment in saved):
            self.ring()

    def _look(self) -> dict[str, object]:
        project = self.files.project
        own = self.files.walk(project.root, (project.docs,))
        records = map(str, project.records.rglob("*.json"))
        stamps = map(str, project.cache.glob("checked/*.json"))
        return {path: state_of(path) for path in (*own, *records, *stamps)}

    def _watch(self, server: LiveReloadServer) -> None:
        took, is_quick = 0.0, wanted("notices")
        if is_quick:
            notices.listen(server, self.files.project, self.hint.set)
        while True:
            # A project with very many files is looked at less often.
            time.sleep(4 * took)
            hinted = self.hint.wait(max(_INTERVAL, 6 * took))
            self.hint.clear()
            start = time.thread_time()
            with suppress(OSError):
                now = self._look()
                if self._has_used_changed() or now != self.seen:
                    self.seen = now
                    self.ring()
            for poll in tuple(server.observer.emitters) if hinted or self.hint.is_set() else ():
                if is_quick and poll.is_alive():
                    poll.queue_events(0)
            took = time.thread_time() - start


def state_of(path: str | Path) -> tuple[int, int] | None:
    with suppress(OSError):
        stat = os.stat(path)
        return stat.st_mtime_ns, stat.st_size
    return None
