"""Runs posts side by side in warm kernels, and stores the runs that went well."""

import os
import threading
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from proofpages.posts.post import Post
from proofpages.run.inputs.files import Files
from proofpages.run.inputs.journal import Seen
from proofpages.run.inputs.kinds import changed
from proofpages.run.inputs.packages import installed, providers
from proofpages.run.inputs.present import Present
from proofpages.run.kept.brief import Keeping
from proofpages.run.kernels.preload import Forecast
from proofpages.run.kernels.variation import Variation
from proofpages.run.matching.machine import cores, this_machine
from proofpages.run.model import Run
from proofpages.run.ordering import Outcome
from proofpages.run.progress import Progress, log
from proofpages.run.store import cache

if TYPE_CHECKING:
    from proofpages.run.kernels.pool import Pool


@dataclass
class Job:
    """The running of one version of a post."""

    post: Post
    code: Forecast
    pool: "Pool"
    future: "Future[Outcome]" = field(default_factory=Future)
    cancel: threading.Event = field(default_factory=threading.Event)
    born: float = field(default_factory=time.monotonic)
    # Under a server: how often a changed file has stopped it, and what follows its preview.
    restarts: int = 0
    is_confirming: bool = False
    needs_plain_kernel: bool = False
    is_void: bool = False

    @property
    def setting(self) -> object:
        """All that was asked of it, apart from the cells."""
        return self.post.kernel, self.code.modules

    def is_for(self, post: Post, code: Forecast) -> bool:
        return self.setting == (post.kernel, code.modules) and _cells(post) == _cells(self.post)

    def result(self) -> Run | None:
        """Returns its run, once there is one."""
        future = self.future
        return future.result().run if future.done() and not error_of(future) else None

    def check(self) -> None:
        """Raise if it is no longer wanted."""
        from proofpages.run.kernels.execute import Cancelled

        if self.cancel.is_set():
            raise Cancelled


class Jobs:
    # How long a run may keep one of the cores to itself.
    turn_seconds = threading.TIMEOUT_MAX

    def __init__(
        self, files: Files, variation: Variation | None = None, keeping: Keeping = Keeping.COMPUTE
    ) -> None:
        self._variation, self._keeping = variation, keeping
        self.project, self.files, self.progress = files.project, files, Progress()
        self.by_name: dict[str, Job] = {}
        # Posts whose inputs cannot all be known, and that have run since this began.
        self.current: set[str] = set()
        workers = cores()
        asked = os.environ.get("PROOFPAGES_JOBS", "")
        if asked.isdigit() and int(asked):
            workers, self.turn_seconds = int(asked), threading.TIMEOUT_MAX
        self._turns = threading.Semaphore(workers)
        self._threads = ThreadPoolExecutor(workers * 2 + 2, "proofpages")
        self._pool: Pool | None = None
        self._packages: object = None
        self._is_warming = False

    @property
    def has_pool(self) -> bool:
        return self._pool is not None

    def adopt(self, pool: "Pool") -> None:
        """Use a pool that was started on a guess at the project, or end it if that was wrong."""
        from proofpages.run.kernels.pool import project_environment

        is_same = pool.usual_env == project_environment(self.project.code)
        if is_same and pool.keeping is self._keeping:
            self._pool, self._packages = pool, installed()
        else:
            log.debug("The first kernel starts again, because the site sets its surroundings")
            pool.close()

    def expect(self, posts: list[Post]) -> None:
        """These are all the posts, of which some may now be submitted."""

    def submit(
        self, post: Post, code: Forecast, present: Present, reason: str
    ) -> "Future[Outcome]":
        """Returns the post's run to come. A job that it had before is cancelled."""
        log.debug("%s runs because %s", post.name, reason)
        job = Job(post, code, self.warm_pool(post, code, present))
        earlier = self.by_name.get(post.name)
        self.by_name[post.name] = job
        _cancel(earlier)
        self.progress.expect()
        job.future = future = self._launch(job)
        future.add_done_callback(lambda _: self.progress.finish(post.name))
        return future

    def stands(self, job: Job, present: Present) -> bool:
        """A failed run is never stored, but a server need not repeat it at every edit."""
        if not job.future.done():
            return True
        run = job.result()
        return bool(run and run.failure and not changed(run.inputs, present, job.post))

    def warm_pool(self, post: Post, code: Forecast, present: Present) -> "Pool":
        """Returns the pool. The slow imports start now, beside the rest of the build."""
        from proofpages.run.kernels.pool import KERNEL, Pool, can_fork

        if self._pool and self._packages != present.packages:
            self.stop_all()
        if not self._pool:
            self._pool = Pool(self.project.code, self._keeping, self._variation)
            self._packages = present.packages
        if can_fork() and post.language == "python" and not self._is_warming:
            self._is_warming = True
            self._pool.begin((KERNEL, *code.steps))
            # Noting a run's inputs needs this, and it is slow the first time.
            self._threads.submit(providers, present.packages)
        return self._pool

    def _launch(self, job: Job) -> "Future[Outcome]":
        return self._threads.submit(self._work, job)

    def _work(self, job: Job) -> Outcome:
        from proofpages.run.kernels.execute import execute

        with self.turn(job):
            started = time.time_ns()
            run, seen = execute(self.project, job.post, job.pool, job.code.steps, job.cancel)
        outcome = self.note(job, run, seen, started)
        job.check()
        return self.store(job, outcome)

    @contextmanager
    def turn(self, job: Job) -> Iterator[None]:
        """Holds one of the cores, until the run ends or has had it for long enough."""
        once = threading.Lock()

        def release() -> None:
            if once.acquire(blocking=False):
                self._turns.release()

        timer = threading.Timer(self.turn_seconds, release)
        self._turns.acquire()
        timer.start()
        try:
            job.check()
            self.progress.start(job.post.name)
            yield
        finally:
            timer.cancel()
            release()

    def note(self, job: Job, run: Run, seen: Seen, started: int) -> Outcome:
        """Returns the outcome of a run that has just ended, with its inputs filled in."""
        from proofpages.run.inputs.noting import note_inputs

        ended = time.time_ns()
        note_inputs(run, job.post, job.code, seen, self.files, started)
        run.machine = this_machine()
        read_back = {self.project.name(Path(path)) for path in seen.read_back}
        return Outcome(run, started, ended, read_back)

    def store(self, job: Job, outcome: Outcome) -> Outcome:
        """Returns the outcome of a clean run, which is cached unless it failed."""
        from proofpages.run.matching.runs import as_accepted

        if not outcome.run.failure and not self._variation:
            outcome.run = as_accepted(job.post, outcome.run, Present(self.files))
            cache.save(self.project, job.post, outcome.run)
            self.current.add(job.post.name)
        return outcome

    def drop(self, name: str) -> None:
        _cancel(self.by_name.pop(name, None))

    def stop_all(self) -> None:
        for name in list(self.by_name):
            self.drop(name)
        if self._pool:
            self._pool.close()
        self._pool, self._is_warming = None, False

    def close(self) -> None:
        self.stop_all()
        self._threads.shutdown()


def _cancel(job: Job | None) -> None:
    if job:
        job.cancel.set()
        job.future.cancel()


def _cells(post: Post) -> object:
    return [(cell.code, cell.options.error, cell.options.timeout) for cell in post.cells]


def finished(outcome: Outcome | Exception) -> "Future[Outcome]":
    """Returns a future that has this result, or this error."""
    future: Future[Outcome] = Future()
    if isinstance(outcome, Exception):
        future.set_exception(outcome)
    else:
        future.set_result(outcome)
    return future


def error_of(future: "Future[Outcome]") -> BaseException | None:
    """Returns what ended a finished job, if it has no outcome."""
    return CancelledError() if future.cancelled() else future.exception()
