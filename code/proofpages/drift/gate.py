"""`proofpages check`."""

import platform
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import closing

from proofpages.drift import results
from proofpages.drift.copies import Originals, python_fences
from proofpages.drift.coverage import reach
from proofpages.drift.expected import came_true, expected_runs
from proofpages.drift.prose import outdated_text
from proofpages.drift.scope import Scope, orphan_finding
from proofpages.drift.since import Unaffected
from proofpages.drift.tests import Tests, Verdict
from proofpages.drift.varying import for_readers
from proofpages.findings import Fault, Finding, Place
from proofpages.posts.listings import Source, resolve
from proofpages.posts.model import Listing
from proofpages.posts.post import Post
from proofpages.run.claims import stopped_early
from proofpages.run.inputs.kinds import Kind
from proofpages.run.inputs.present import Present
from proofpages.run.kept import shelf
from proofpages.run.kept.brief import Keeping
from proofpages.run.kernels.pool import Pool
from proofpages.run.model import Run
from proofpages.run.outputs.tracebacks import failures
from proofpages.run.runner import Runner
from proofpages.run.saved import saved_files
from proofpages.run.store import records
from proofpages.run.store.frozen import frozen_run, is_all_compared
from proofpages.run.store.records import Record
from proofpages.run.store.stamps import Stamp, Stamps

BuildSite = Callable[[dict[str, "Future[Run]"]], list[Finding]]


def check(
    scope: Scope, build_site: BuildSite, spared: Unaffected, pool: Pool | None, *, thaw: bool
) -> tuple[list[Finding], int]:
    """Returns all findings, and how many tests passed. With `thaw`, frozen posts run too."""
    project = scope.project
    shutil.rmtree(project.cache / "drift", ignore_errors=True)
    keeping = Keeping.AFRESH if thaw else Keeping.RECORDED
    with Tests(project) as tests, closing(Runner(project, keeping=keeping)) as runner:
        if pool:
            runner.jobs.adopt(pool)
        due = [post for post in scope.posts if post not in spared.runs]
        runs = runner.start(due, afresh=True, thaw=thaw)
        runs |= _as_finished(spared.runs)
        # Where few posts run, a core is free to build the site from what they should give.
        expected = expected_runs(project, due) if spared.runs else {}
        stamps = Stamps(runner.files)
        code_as_tested = stamps.code_and_tests
        for post in scope.posts:
            stamps.withdraw(post)
        built = build_site(runs | _as_finished(expected))
        verdict = tests.verdict()
        findings = verdict.findings + [orphan_finding(project, path) for path in scope.orphans]
        gate = _Gate(scope, runner, verdict, thaw)
        for post in (*spared.runs, *due):
            findings += gate.examine(post, runs[post.name])
        if not all(came_true(post, run, runs[post.name]) for post, run in expected.items()):
            built = build_site(runs)
        built = [finding for finding in built if finding.place.path not in scope.others]
        findings = [*scope.findings, *built, *findings, *gate.compare_results(scope)]
        if not findings and Stamps(runner.files).code_and_tests == code_as_tested:
            for post in scope.posts:
                if post.needs_record or gate.tests[post]:
                    since = spared.commit if post in spared.runs else ""
                    gate.stamp(post, runs[post.name].result(), stamps, since)
    return sorted(dict.fromkeys(findings), key=_reading_order), verdict.passed


def _as_finished(runs: dict[Post, Run]) -> dict[str, "Future[Run]"]:
    futures: dict[str, Future[Run]] = {post.name: Future() for post in runs}
    for post, run in runs.items():
        futures[post.name].set_result(run)
    return futures


def _reading_order(finding: Finding) -> tuple[str, int, int]:
    return finding.place.path, finding.place.cell, finding.place.line


class _Gate:
    def __init__(self, scope: Scope, runner: Runner, verdict: Verdict, thaw: bool) -> None:
        self.project, self.verdict, self.thaw = runner.project, verdict, thaw
        self.present, self.published = Present(runner.files), scope.published
        self.originals = Originals(runner.files)
        self.tests: dict[Post, dict[str, list[str]]] = {}
        self.pairs: dict[Post, results.Pair] = {}

    def examine(self, post: Post, running: "Future[Run]") -> list[Finding]:
        self.tests[post] = {}
        findings: list[Finding] = []
        listed: dict[str, str] = {}
        for listing in post.all(Listing):
            findings += _caught(self._listing(post, listing, listed))
        if (post.in_blog or post.form != ".md") and not post.archived:
            findings += _caught(self._copies(post))
        return findings + _caught(self._results(post, running, listed))

    def compare_results(self, scope: Scope) -> list[Finding]:
        """What differs from the records, once every post has been examined."""
        results.measure_doubtful(scope, self.pairs, self.present, self.thaw)
        findings: list[Finding] = []
        for post, pair in self.pairs.items():
            findings += results.findings_of(post, pair)
            if pair.new.run.cells:
                findings += outdated_text(
                    self.project, post, pair.old.run, pair.new.run, self.published
                )
        return findings

    def stamp(self, post: Post, run: Run, stamps: Stamps, since: str) -> None:
        """Leave word for the build that the check passed on this run."""
        ran = self.thaw or not post.frozen
        stamp = Stamp(
            self.verdict.passed, self.tests[post], ran, {"Python": platform.python_version()}
        )
        if pair := self.pairs.get(post):
            # The run that a build will publish.
            run = frozen_run(post, self.present) if post.frozen and post.cells else pair.new.run
            stamp.varies = for_readers(pair.old.allowances) if ran else []
        stamp.saw_all_inputs = ran or is_all_compared(post, run, self.present)
        stamp.unaffected_since = since
        if run.subjects(Kind.KEPT):
            stamp.kept = [entry.function for entry in shelf.entries_of(self.project, post, run)]
            stamp.computed_kept = self.thaw and not since
            stamp.saw_all_inputs &= shelf.is_all_compared(post, run, self.present)
        stamps.write(post, run, stamp)
        if run.subjects(Kind.UNSEEN):
            stamps.offer_to_build(post, run)

    def _listing(self, post: Post, listing: Listing, listed: dict[str, str]) -> Iterator[Finding]:
        source = resolve(self.project, listing)
        listed[listing.target] = source.text
        tests, findings = reach(self.project, source, self.verdict, listing.place, listing.target)
        self.tests[post][listing.target] = tests
        yield from findings

    def _copies(self, post: Post) -> Iterator[Finding]:
        for fence in python_fences(self.project, post):
            try:
                for sources in self.originals.sources(fence):
                    # The same lines may stand in several places. One that is tested is enough.
                    tried = (self._copied(source, fence.place) for source in sources)
                    tests, findings = min(tried, key=lambda outcome: len(outcome[1]))
                    self.tests[post].setdefault(str(fence.place), []).extend(tests)
                    yield from findings
            except Fault as fault:
                yield from fault.findings

    def _copied(self, source: Source, place: Place) -> tuple[list[str], list[Finding]]:
        name = self.project.name(source.path)
        tests, findings = reach(
            self.project, source, self.verdict, place, f"the code copied from {name}"
        )
        if not findings and not self.verdict.lines.get(source.path.resolve()):
            findings = [
                Finding(place, f"this is copied from {name}, which no test loads", "Add one.")
            ]
        return tests, findings

    def _results(
        self, post: Post, running: "Future[Run]", listed: dict[str, str]
    ) -> Iterator[Finding]:
        if not post.needs_record:
            return
        accept = f"proofpages accept {post.name}"
        run = running.result()
        yield from failures(post, run)
        if post.frozen and post.cells and self.thaw:
            frozen_run(post, self.present)
        record = records.load(self.project, post)
        if record is None:
            if not stopped_early(run):
                yield from outdated_text(self.project, post, Run(), run, self.published)
            yield Finding(
                post.place, "this post has no record", f"Read the post, then run: {accept}"
            )
            return
        # What could not be listed or run has its finding already.
        unlisted = {x.target for x in post.all(Listing)} - listed.keys()
        listed = listed | {t: text for t, text in record.listings.items() if t in unlisted}
        saved = saved_files(self.project, post, run, self.published, record.saved)
        old, new = record, Record(run, listed, saved)
        if stopped_early(run):
            old, new = Record(Run(), record.listings), Record(Run(), listed)
        self.pairs[post] = results.compare(post, old, new, self.present)


def _caught(findings: Iterator[Finding]) -> list[Finding]:
    found: list[Finding] = []
    try:
        for finding in findings:
            found.append(finding)
    except Fault as fault:
        found += fault.findings
    return found
