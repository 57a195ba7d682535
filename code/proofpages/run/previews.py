"""Runs under `serve`. The post that is being edited keeps its kernel, and an edit runs from the
changed cell on. That is a preview: it is never stored, and a clean run follows it.
"""

import re
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from proofpages.posts.model import Cell
from proofpages.posts.post import Post
from proofpages.run.claims import FALSE
from proofpages.run.inputs.journal import Act
from proofpages.run.inputs.kinds import WRITES, Kind, changed
from proofpages.run.inputs.present import Present
from proofpages.run.inputs.probe import START_AFRESH
from proofpages.run.jobs import Job, Jobs, error_of, finished
from proofpages.run.kept.brief import write_brief
from proofpages.run.kernels.execute import Cancelled, empty_run, execute
from proofpages.run.kernels.live import LiveSession, memory_limit
from proofpages.run.kernels.watched import Activity, WatchedSession
from proofpages.run.model import CellRun, Failure, Run
from proofpages.run.ordering import Outcome
from proofpages.run.progress import log

# How long after a preview the author counts as having paused.
PAUSE_SECONDS = 3
# After so many fresh starts, a run no longer stops for a file that keeps changing.
_MOST_RESTARTS = 3
_TAKEN = re.compile(r"(?i)lock|memory|exhausted|in use|busy|unavailable|killed|timed out|cuda")
_CONTENTS = (Kind.FILE, Kind.MODULE, Kind.SCRIPT)


@dataclass
class PreviewRun(Run):
    """A run that a clean one has yet to confirm."""

    # The cell that it started from.
    first: int = 0


class _Outdated(Exception):
    """A file changed after the run had read it."""


@dataclass
class _Live:
    name: str
    kernel: str
    session: LiveSession


class Previews(Jobs):
    # A post that has run for long gives up its turn, to hold up no other.
    turn_seconds = 5

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        # Called when a post has a new result that no build is waiting for.
        self.on_news: Callable[[], object] = lambda: None
        self._edited = ""
        self._live: _Live | None = None
        self._swapping = threading.Lock()
        self._kernel_of: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._sessions: dict[str, WatchedSession] = {}
        # A preview never queues behind the runs of other posts.
        self._own_threads = ThreadPoolExecutor(16, "preview")

    def activity(self, name: str) -> Activity | None:
        """Returns where a post's run stands, if it has a kernel."""
        with suppress(KeyError, OSError):
            return self._sessions[name].activity()
        return None

    def finished_cells(self, post: Post) -> list[CellRun]:
        """Returns the results that a post's unfinished run has so far."""
        with suppress(KeyError, OSError, IndexError):
            return self._sessions[post.name].finished(post)
        return []

    def expect(self, posts: list[Post]) -> None:
        self._edited = ""
        with suppress(OSError, ValueError):
            running = (post for post in posts if post.cells and not post.frozen)
            self._edited = max(running, key=lambda post: post.path.stat().st_mtime_ns).name

    def stands(self, job: Job, present: Present) -> bool:
        if job.is_void:
            return False
        run = job.result()
        if not isinstance(run, PreviewRun):
            return super().stands(job, present)
        # The clean run writes the post's files again, and so changes what exists.
        own = run.subjects(*WRITES)
        different = [e for e in changed(run.inputs, present, job.post) if e.subject not in own]
        return not any(each.kind in _CONTENTS or not job.is_confirming for each in different)

    def _launch(self, job: Job) -> "Future[Outcome]":
        is_live = self._live and self._live.name == job.post.name
        if job.post.name != self._edited and not is_live:
            return super()._launch(job)
        future = self._own_threads.submit(self._work, job)
        future.add_done_callback(partial(self._confirm_later, job))
        return future

    def _work(self, job: Job) -> Outcome:
        with self._kernel_for(job):
            while True:
                try:
                    return self._from_the_edit(job) or self._from_the_top(job)
                except _Outdated:
                    job.restarts += 1
                    log.debug("%s starts again, because a file that it read changed", job.post.name)

    @contextmanager
    def _kernel_for(self, job: Job) -> Iterator[None]:
        """Waits while the run before finishes the cells that the edit left alone."""
        lock = self._kernel_of[job.post.name]
        while not lock.acquire(timeout=0.05):
            job.check()
        try:
            yield
        finally:
            lock.release()

    def _from_the_edit(self, job: Job) -> Outcome | None:
        job.check()
        post, live = job.post, self._live
        if not live or (live.name, live.kernel) != (post.name, post.kernel):
            return None
        session = live.session
        first = session.take_up(post, Present(self.files))
        if not first:
            self._keep_alive(None)
            return None
        log.info("Going on with %s from line %d", post.name, _line_of(post, first))
        # A kept function asks what its cell hides, and that cell may be the edited one.
        write_brief(session.kernel.folder, self.project, post, job.pool.keeping, alias="")
        started, run = time.time_ns(), empty_run(post)
        session.cancel, session.wanted = job.cancel, partial(self._newest_cells, job)
        self._follow(job, session)
        try:
            seen = session.perform(post, run, first)
        finally:
            self._unfollow(job, session)
        outcome = self.note(job, run, seen, session.born if session.is_clean else started)
        if session.exit_code == START_AFRESH or seen[Act.NEEDS_PRIVILEGE] or session.is_lost:
            return None
        return self._conclude(job, session, outcome, first)

    def _from_the_top(self, job: Job) -> Outcome:
        if job.post.name != self._edited or not memory_limit():
            return self._in_new_kernel(job, WatchedSession)[0]

        def begin(*args: Any) -> LiveSession:
            session = LiveSession(*args, wanted=partial(self._newest_cells, job))
            self._keep_alive(_Live(job.post.name, job.post.kernel, session))
            return session

        self._keep_alive(None)
        return self._in_new_kernel(job, begin)[0]

    def _in_new_kernel(
        self, job: Job, begin: Callable[..., WatchedSession], known: Failure | None = None
    ) -> tuple[Outcome, WatchedSession | None]:
        """`known` is how the preview failed."""
        sessions: list[WatchedSession] = []

        def followed(*args: Any) -> WatchedSession:
            sessions.append(begin(*args))
            self._follow(job, sessions[-1])
            return sessions[-1]

        with self.turn(job):
            started, other = time.time_ns(), self._live
            try:
                steps = job.code.steps
                run, seen = execute(
                    self.project, job.post, job.pool, steps, job.cancel, begin=followed
                )
            finally:
                for session in sessions:
                    self._unfollow(job, session)
        last = sessions[-1] if sessions else None
        try:
            outcome = self._conclude(job, last, self.note(job, run, seen, started), 0)
        except (Cancelled, _Outdated):
            self._retire_unless_live(last)
            raise
        if other and other.session.is_idle and _may_be_a_clash(job, run.failure, known):
            # The idle kernel may hold what this run needed: a GPU's memory, a port or a lock.
            other.session.retire()
            self._retire_unless_live(last)
            return self._in_new_kernel(job, begin, known)
        return outcome, last

    def _conclude(
        self, job: Job, session: WatchedSession | None, outcome: Outcome, first: int
    ) -> Outcome:
        run = outcome.run
        if isinstance(session, LiveSession):
            # What the cells above wrote is still this run's.
            run.inputs |= {
                e: v for e, v in session.inputs.items() if e.kind in WRITES and e not in run.inputs
            }
            session.inputs = run.inputs
        job.check()
        if session and session.is_outdated:
            raise _Outdated
        if isinstance(session, LiveSession):
            job.needs_plain_kernel = session.may_differ(run, job.code)
            if job.needs_plain_kernel or not session.is_clean:
                outcome.run = PreviewRun(**vars(run), first=first)
                return outcome
        return self.store(job, outcome)

    def _confirm_later(self, job: Job, future: "Future[Outcome]") -> None:
        if not error_of(future) and isinstance(future.result().run, PreviewRun):
            with suppress(RuntimeError):  # The server is shutting down.
                self._own_threads.submit(self._confirm, job)

    def _confirm(self, job: Job) -> None:
        if job.cancel.wait(PAUSE_SECONDS):
            return
        job.is_confirming = True
        self.progress.expect()
        try:
            outcome = job.future.result()
            while isinstance(outcome.run, PreviewRun):
                outcome = self._clean_run(job, outcome.run.failure)
            job.future = finished(outcome)
        except Cancelled:
            return
        except _Outdated:
            job.is_void = True
        except Exception as error:
            job.future = finished(error)
        finally:
            self.progress.finish(job.post.name)
        self.on_news()

    def _clean_run(self, job: Job, known: Failure | None) -> Outcome:
        """Its kernel then takes the place of the one that previews have worn."""
        name = job.post.name
        if job.needs_plain_kernel or name != self._edited:
            return self._in_new_kernel(job, WatchedSession, known)[0]
        outcome, session = self._in_new_kernel(job, partial(LiveSession, wanted=list), known)
        if isinstance(session, LiveSession):
            if session.is_idle and name == self._edited and not job.cancel.is_set():
                self._keep_alive(_Live(name, job.post.kernel, session))
            self._retire_unless_live(session)
        return outcome

    def _newest_cells(self, job: Job) -> list[Cell]:
        newest = self.by_name.get(job.post.name)
        return newest.post.cells if newest and newest.setting == job.setting else []

    def _keep_alive(self, live: _Live | None) -> None:
        """One kernel stays alive at a time."""
        with self._swapping:
            old, self._live = self._live, live
        if old:
            old.session.retire()

    def _retire_unless_live(self, session: WatchedSession | None) -> None:
        live = self._live
        if isinstance(session, LiveSession) and not (live and live.session is session):
            session.retire()

    def _follow(self, job: Job, session: WatchedSession) -> None:
        session.minds_files = job.restarts < _MOST_RESTARTS
        self._sessions[job.post.name] = session

    def _unfollow(self, job: Job, session: WatchedSession) -> None:
        if self._sessions.get(job.post.name) is session:
            self._sessions.pop(job.post.name, None)

    def stop_all(self) -> None:
        self._keep_alive(None)
        super().stop_all()

    def close(self) -> None:
        super().close()
        self._own_threads.shutdown()


def _line_of(post: Post, cell: int) -> int:
    return post.cells[min(cell, len(post.cells) - 1)].place.line


def _may_be_a_clash(job: Job, failure: Failure | None, known: Failure | None) -> bool:
    """Whether a run may have failed only because another kernel was alive."""
    if not failure or failure.problem.startswith(FALSE):
        return False
    if job.is_confirming:
        return not known or known.cell != failure.cell
    return bool(_TAKEN.search(failure.problem))
