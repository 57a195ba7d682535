"""Decides which posts must run."""

import threading
from collections import Counter
from collections.abc import Iterable, Mapping
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from pathlib import Path

from proofpages.disk import write_atomically
from proofpages.findings import Fault
from proofpages.posts.post import Post
from proofpages.project import Project
from proofpages.run.inputs.files import Files
from proofpages.run.inputs.kinds import Kind, changed
from proofpages.run.inputs.present import Present
from proofpages.run.jobs import Jobs, error_of, finished
from proofpages.run.kept.brief import Keeping
from proofpages.run.kernels.preload import forecast
from proofpages.run.kernels.variation import Variation
from proofpages.run.model import Run
from proofpages.run.ordering import Outcome, may_share_files, settle
from proofpages.run.reuse import stored_run
from proofpages.run.store import cache, records
from proofpages.run.store.frozen import frozen_run
from proofpages.run.store.stamps import Stamps

_MOST_ECHOES = 10


class Runner:
    """Lives as long as a build, or as a server, whose kernels then stay warm between edits."""

    def __init__(
        self,
        project: Project,
        *,
        serving: bool = False,
        variation: Variation | None = None,
        keeping: Keeping = Keeping.COMPUTE,
    ) -> None:
        """With a `variation`, runs are only measurements, and nothing of them is stored."""
        self._variation = variation
        self.project, self.files = project, Files(project)
        # The cache holds output that posts hide, and an older site's .gitignore does not know it.
        with suppress(OSError):
            write_atomically(project.cache / ".gitignore", b"*\n")
        self._serving = serving
        self.jobs = _previews(self.files) if serving else Jobs(self.files, variation, keeping)
        # Under a server: how often each post has run again since an author last changed anything.
        self._echoes = Counter[str]()

    def start(
        self, posts: Iterable[Post], *, afresh: bool = False, thaw: bool = False
    ) -> dict[str, "Future[Run]"]:
        """Each post's run, by its name. `afresh` trusts no stored run; `thaw` runs frozen posts."""
        present, posts = Present(self.files), list(posts)
        self.jobs.expect(posts)
        first = {post: self._start(post, present, afresh, thaw) for post in posts}
        final: dict[str, Future[Run]] = {post.name: Future() for post in first}
        # A frozen post's files stay as they are. A server rebuilds when a post writes one.
        live = [post for post in first if (thaw or not post.frozen) and not self._serving]
        for post, future in first.items():
            future.add_done_callback(partial(_pass_on, final[post.name], post in live))
        settling = partial(self._settle, {post: first[post] for post in live}, final)
        if all(first[post].done() for post in live):
            settling()
        else:
            threading.Thread(target=settling, daemon=True).start()
        return final

    def _settle(
        self, first: dict[Post, "Future[Outcome]"], final: dict[str, "Future[Run]"]
    ) -> None:
        """Finish the runs that had to wait for all the others."""

        def run_again(post: Post) -> Outcome:
            reason = "another post changed a file that it uses"
            code = forecast(self.project, post)
            return self.jobs.submit(post, code, Present(self.files), reason).result()

        wait(first.values())
        ended = {post: job for post, job in first.items() if not error_of(job)}
        outcomes = {
            p: job.result() for p, job in ended.items() if may_share_files(job.result().run)
        }
        errors: Mapping[Post, BaseException]
        try:
            errors = settle(outcomes, self.files, run_again)
        except Exception as error:
            errors = dict.fromkeys(outcomes, error)
        for post, outcome in outcomes.items():
            if post in errors:
                final[post.name].set_exception(errors[post])
            else:
                final[post.name].set_result(outcome.run)

    def warm_up(self, posts: Iterable[Post]) -> None:
        """Have kernels ready for the post that was changed last, as the likeliest to be edited."""
        live = [post for post in posts if post.cells and not post.frozen]
        if live and not self.jobs.has_pool:
            with suppress(OSError):
                post = max(live, key=lambda post: post.path.stat().st_mtime)
                self.jobs.warm_pool(post, forecast(self.project, post), Present(self.files))

    def _start(self, post: Post, present: Present, afresh: bool, thaw: bool) -> "Future[Outcome]":
        try:
            run, reason = self._without_running(post, present, afresh, thaw)
        except Fault as fault:
            self.jobs.drop(post.name)
            return finished(fault)
        if run:
            self.jobs.drop(post.name)
            return finished(Outcome(run))
        seen, job = forecast(self.project, post), self.jobs.by_name.get(post.name)
        is_edited = job and not job.is_for(post, seen)
        if job and not afresh and not is_edited and self.jobs.stands(job, present):
            return job.future
        if is_edited:
            self._echoes.clear()
        if self._serving and self._is_endless(post, present):
            problem = "this post and another keep changing files for each other"
            return finished(Fault.at(post.place, problem, "To see which, run: proofpages check"))
        return self.jobs.submit(post, seen, present, reason)

    def _without_running(
        self, post: Post, present: Present, afresh: bool, thaw: bool
    ) -> tuple[Run | None, str]:
        """A run that still holds, or else why there is none."""
        if not post.cells:
            return Run(), ""
        if post.frozen and not thaw:
            return frozen_run(post, present), ""
        if afresh:
            return None, "a fresh run was asked for"
        run, reason = stored_run(post, present)
        unseen = run.subjects(Kind.UNSEEN) if run else []
        if run and unseen and post.name not in self.jobs.current:
            if not Stamps(self.files).is_offered(post, run, use_up=not self._serving):
                return None, f"it uses {' and '.join(unseen)}"
            self.jobs.current.add(post.name)
        return run, reason

    def _is_endless(self, post: Post, present: Present) -> bool:
        """Whether this post has run too often for no reason but what other posts wrote."""
        last = cache.load(self.project, post)
        different = changed(last.inputs, present, post) if last else []
        if different and all(self.files.writer(present.path(each.subject)) for each in different):
            self._echoes[post.name] += 1
        else:
            self._echoes.clear()
        return self._echoes[post.name] > _MOST_ECHOES

    def written(self, posts: Iterable[Post]) -> set[Path]:
        """The files under the docs folder that cells wrote, in this build or an earlier one."""
        paths = set(map(Path, self.files.written))
        for post in posts:
            with suppress(Fault):
                if post.cells and (record := records.load(self.project, post)):
                    paths.update(self.project.root / name for name in record.run.made)
        return {path for path in paths if path.is_relative_to(self.project.docs)}

    def keep_only(self, posts: list[Post]) -> None:
        """Forget the posts that are gone."""
        for name in self.jobs.by_name.keys() - {post.name for post in posts}:
            self.jobs.drop(name)
        # Under a server, a post is also gone for a moment when git or an editor replaces it.
        if not self._serving:
            wanted = (cache.entry_path(self.project, "runs", p.uri) for p in posts if p.cells)
            cache.prune(self.project.cache / "runs", wanted)

    def close(self) -> None:
        self.jobs.close()
        if not self._variation:
            self.files.save()


def _previews(files: Files) -> Jobs:
    # A build with nothing to run never imports Jupyter.
    from proofpages.run.previews import Previews

    return Previews(files)


def _pass_on(final: "Future[Run]", may_wait: bool, job: "Future[Outcome]") -> None:
    if error := error_of(job):
        final.set_exception(error)
    elif not may_wait or not may_share_files(job.result().run):
        final.set_result(job.result().run)
