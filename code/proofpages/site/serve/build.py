"""A build under `serve`, which shows a post before its run has ended."""

import time
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import replace
from typing import Any, cast

from proofpages.findings import Fault, Finding
from proofpages.posts.post import Post
from proofpages.posts.reading import read_post
from proofpages.render.article import Article
from proofpages.run.claims import FALSE
from proofpages.run.kernels.execute import empty_run
from proofpages.run.model import CellRun, Run
from proofpages.run.previews import PreviewRun, Previews
from proofpages.run.progress import log
from proofpages.run.store import cache, records
from proofpages.site.build import Build
from proofpages.site.serve.renderer import ServedRenderer, old_results
from proofpages.site.sources import Sources

# How long after a run's start the server shows the site without it: at first, and later.
_FIRST_PATIENCE, _PATIENCE = 8.0, 2.0


class _NoRun(Run):
    @property
    def versions(self) -> dict[str, str]:
        return {}


class ServedBuild(Build):
    def __init__(self, *args: Any, before: Build | None, **options: Any) -> None:
        super().__init__(*args, memo=before.memo if before else None, **options)
        self.previews = cast(Previews, self.runner.jobs)
        self.patience = _PATIENCE if before else _FIRST_PATIENCE
        # By each post's name, the last output of each of its cells.
        self.outputs: dict[str, list[CellRun]] = getattr(before, "outputs", {})
        # By each post's address: how many cells its run has finished; where its preview began.
        self.running: dict[str, int] = {}
        self.previewed: dict[str, int] = {}
        # Posts that cannot run, and those whose run has not reached the end.
        self.misspelt: set[str] = set()
        self.incomplete: set[str] = set()
        self.is_finished = False

    def _read_sources(self, files: Any) -> Sources:
        """A post with a mistake in a cell's options is shown, but not run: it may be `eval`."""
        sources = super()._read_sources(files)
        for uri in list(sources.faults):
            mistakes: list[Finding] = []
            with suppress(Fault, OSError):
                post = read_post(self.project, sources.posts[uri].path, mistakes=mistakes)
                if mistakes and (post.meta.get("date") or not post.in_blog):
                    sources.posts[uri], sources.faults[uri] = post, tuple(mistakes)
                    self.misspelt.add(uri)
        return sources

    def _start_runs(self) -> dict[str, "Future[Run]"]:
        return self.runner.start(post for post in self.posts if post.uri not in self.misspelt)

    def _wait(self, post: Post) -> Run | None:
        future, job = self.runs.get(post.name), self.previews.by_name.get(post.name)
        if future and job and not future.done():
            left = job.born + self.patience - time.monotonic()
            if not wait([future], max(0, left)).done:
                future.add_done_callback(lambda _: self.previews.on_news())
                self.running[post.uri] = 0
                return None
        return super()._wait(post)

    def take_up(self, post: Post) -> None:
        """Put a newer version in the place of a post, and start its run."""
        self.sources.posts[post.uri] = post
        self.posts = [post if each.uri == post.uri else each for each in self.posts]
        self._open_library()
        if post.cells:
            self.runs |= self.runner.start([post])
        self.incomplete.discard(post.uri)
        for by_post in (self.articles, self.running, self.previewed):
            by_post.pop(post.uri, None)

    def finish(self) -> None:
        super().finish()
        for finding in self.findings:
            log.error("%s", finding)
        self.is_finished = True

    def _article(self, post: Post, run: Run | None, faults: tuple[Finding, ...]) -> Article:
        is_preview = isinstance(run, PreviewRun)
        stamp = None if is_preview else self._stamp(post, run)
        shown = run or _NoRun(empty_run(post).cells)
        seams = post.uri in self.framed
        renderer = ServedRenderer(post, shown, stamp, self.library, self.typesetter, seams=seams)
        if post.cells:
            self._fill_in(renderer, post, run)
        article = renderer.render(faults)
        if isinstance(run, PreviewRun):
            self.previewed[post.uri] = run.first
        if is_preview or not run:  # A download could not say that it is provisional.
            article.assets.pop(article.notebook, None)
            article.notebook = ""
        return article

    def _fill_in(self, renderer: ServedRenderer, post: Post, run: Run | None) -> None:
        if run and (not run.failure or run.failure.problem.startswith(FALSE)):
            self.outputs[post.name] = run.cells
            return
        self.incomplete.add(post.uri)
        good, failed = self.previews.finished_cells(post), []
        if run and run.failure:
            good, failed = run.cells[: run.failure.cell], [run.cells[run.failure.cell]]
        elif post.uri in self.running:
            self.running[post.uri] = len(good)
        else:
            good = []
        old = self._old_outputs(post)
        renderer.show_old([*good, *failed], old)
        kept = old_results(post, old)
        later = [cell for cell in post.cells[len(good) :] if cell in kept]
        self.outputs[post.name] = [*good, *(replace(kept[c], code=c.code) for c in later)]

    def _old_outputs(self, post: Post) -> list[CellRun]:
        if post.name in self.outputs:
            return self.outputs[post.name]
        if cached := cache.load(self.project, post):
            return cached.cells
        with suppress(Fault):
            if record := records.load(self.project, post):
                return record.run.cells
        return []
