"""The gate's comparison of each post's results with its record."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from proofpages.drift.compare import Change, How, changes
from proofpages.drift.scope import Scope
from proofpages.drift.varying import Results, Spread, measure_posts
from proofpages.findings import Finding
from proofpages.posts.post import Post
from proofpages.run.inputs.present import Present
from proofpages.run.matching.runs import as_accepted, paired
from proofpages.run.store import cache
from proofpages.run.store.records import Record

_IF_ONLY_HERE = (
    "Its code and data are as recorded, so this machine or its packages made the difference.\n"
    "If `accept` finds no change on yours, install the same versions there, or give the cell\n"
    "`#| tolerance: 0.01`, or compute the result under `@proofpages.keep`."
)


@dataclass
class Pair:
    """A post's record, and what it gives now."""

    old: Record
    new: Record
    changes: list[Change]


def compare(post: Post, old: Record, new: Record, present: Present) -> Pair:
    return Pair(old, new, list(changes(present.project, post, old, new, present)))


def measure_doubtful(scope: Scope, pairs: dict[Post, Pair], present: Present, thaw: bool) -> None:
    """Where a difference may be noise that the record knows nothing of, measure it here."""
    doubtful = {}
    for post, pair in pairs.items():
        drifts = [change for change in pair.changes if change.how is How.DRIFTED]
        was_never_measured = pair.old.format == 1 or post.frozen
        has_run = pair.new.run.cells and (thaw or not post.frozen)
        if has_run and any(was_never_measured or change.is_unexplained for change in drifts):
            doubtful[post] = Results(pair.new.run.fresh or pair.new.run, pair.new.saved)
    for post, spread in measure_posts(scope, doubtful).items():
        old = _with_allowances(pairs[post].old, doubtful[post], spread)
        run = as_accepted(post, doubtful[post].run, present, old)
        if not post.frozen:
            cache.save(present.project, post, run)
        pair = compare(post, old, replace(pairs[post].new, run=run), present)
        # A margin that was measured on the present code cannot be older than it.
        pair.changes = [change for change in pair.changes if change.how is not How.UNMEASURED]
        pair.changes += [change for change in pairs[post].changes if change.how is How.UNMEASURED]
        pairs[post] = pair


def _with_allowances(record: Record, results: Results, spread: Spread) -> Record:
    cells = list(record.run.cells)
    for was, now in paired(record.run.cells, results.run.cells):
        if was is not None and now in spread.allowances:
            cells[was] = replace(cells[was], varies=spread.allowances[now] + cells[was].varies)
    varies = {
        name: spread.allowances.get(name, []) + record.saved_varies.get(name, [])
        for name in record.saved
    }
    return replace(record, run=replace(record.run, cells=cells), saved_varies=varies)


def findings_of(post: Post, pair: Pair) -> Iterator[Finding]:
    accept = f"proofpages accept {'--refresh ' * post.frozen}{post.name}"
    for change in pair.changes:
        remedy = f"If the change is right, reread the post and run: {accept}"
        if change.is_unexplained:
            remedy += f"\n{_IF_ONLY_HERE}"
        yield change.finding(change.how.refused, remedy)
