"""`proofpages accept`."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace

from proofpages.drift.compare import Change, changes
from proofpages.drift.prose import outdated_text
from proofpages.drift.renames import follow_renames
from proofpages.drift.rewording import kept_allowances
from proofpages.drift.scope import Scope, listed_sources
from proofpages.drift.tests import Tests
from proofpages.drift.varying import Results, Spread, measure_posts, told
from proofpages.findings import Fault, Finding, counted
from proofpages.posts.post import Post
from proofpages.run.inputs.kinds import Frozen, Kind
from proofpages.run.inputs.present import Present
from proofpages.run.kept import migration, shelf
from proofpages.run.kept.brief import brief_for
from proofpages.run.kernels.pool import Pool
from proofpages.run.matching.runs import Comparison, paired
from proofpages.run.model import Allowance, Run, shown
from proofpages.run.outputs.tracebacks import failures
from proofpages.run.runner import Runner
from proofpages.run.saved import saved_files
from proofpages.run.store import cache, records
from proofpages.run.store.records import NewerRecord, Record


@dataclass
class _Update:
    post: Post
    results: Results
    listings: dict[str, str]
    # None if there was no record to compare with.
    changes: list[Change] | None
    needs_measuring: bool


def accept(
    scope: Scope, say: Callable[[str], None], pool: Pool | None, *, refresh: bool
) -> list[Finding]:
    """Write the records that changed. A post with a finding keeps the one it has."""
    project, findings = scope.project, list(scope.findings)
    posts = [post for post in scope.posts if post.needs_record]
    updates: list[_Update] = []
    sound: dict[Post, Run] = {}
    moves = list(follow_renames(scope))
    for line in moves:
        say(line)
    with Tests(project, unless_passed=True) as tests:
        with closing(Runner(project)) as runner:
            if pool:
                runner.jobs.adopt(pool)
            runs = runner.start(posts, afresh=True)
            # A frozen post runs only if its record no longer holds, or if it is asked for by name.
            is_asked = scope.named and refresh
            due = [p for p in posts if p.frozen and (is_asked or runs[p.name].exception())]
            if due and tests.verdict().findings:
                return _refused(tests, say)
            # A long run that was refused for its text is still in the cache.
            runs |= runner.start(due, afresh=is_asked, thaw=True)
            for post in posts:
                try:
                    run = runs[post.name].result()
                    updates += _update(scope, post, run, Present(runner.files), refresh)
                    sound[post] = run
                except Fault as fault:
                    findings += fault.findings
        spreads = measure_posts(scope, {u.post: u.results for u in updates if u.needs_measuring})
        if tests.verdict().findings:
            return _refused(tests, say)
    for update in updates:
        spread = spreads.get(update.post, Spread())
        findings += spread.findings
        if not spread.findings:
            _save(update, spread, Present(runner.files))
            _tell(update, spread, say)
        else:
            del sound[update.post]
    for post, run in sound.items():
        shelf.put_in_record(project, post, run)
        if unused := shelf.prune(project, post, run):
            say(f"{post.name}: {counted(len(unused), 'unused kept result')} removed")
        if migrated := migration.put_in_record(brief_for(project, post)):
            say(f"{post.name}: {counted(migrated, 'kept result')} brought to the newest format")
    if scope.tidies and not findings:
        shelf.prune_strays(project, [*scope.others, *(post.name for post in scope.posts)])
    # A post that failed may be the one that such a record belongs to.
    for path in () if findings else scope.orphans:
        records.remove(path)
        shelf.remove_beside(path)
        say(f"{project.name(path)}: removed, since its post is gone")
    if not (updates or moves or scope.orphans or findings):
        say("Every record is up to date.")
    if scope.drafts:
        say(f"Drafts left out: {scope.drafts}. To accept one, name it.")
    return findings


def _refused(tests: Tests, say: Callable[[str], None]) -> list[Finding]:
    say("Nothing was accepted, because tests fail.")
    return tests.verdict().findings


def _update(scope: Scope, post: Post, run: Run, present: Present, refresh: bool) -> list[_Update]:
    """The post's new record, if it needs one. `run` shows the old outputs where they still hold."""
    project = scope.project
    if run.failure:
        raise Fault(*failures(post, run))
    listed = {target: source.text for target, source in listed_sources(project, post).items()}
    try:
        old = records.load(project, post)
    except NewerRecord:
        raise
    except Fault:
        old = None
    if outdated := outdated_text(project, post, old.run if old else Run(), run, scope.published):
        raise Fault(*outdated)
    saved = saved_files(project, post, run, scope.published, old.saved if old else ())
    # A frozen post takes too long to run again. `check --all` measures it when it has to.
    can_measure = bool(post.cells) and not post.frozen
    results = Results(run.fresh or run, saved)
    if old is None:
        return [_Update(post, results, listed, None, can_measure)]
    new = Record(records.for_record(post, run, present), listed, saved)
    found = list(changes(project, post, old, new, present))
    if not (found or _is_behind(post, old, new, present) or (refresh and _is_older(old, new))):
        return []
    fresh = Record(records.for_record(post, results.run, present), listed, saved)
    comparison = Comparison(post, old, fresh.run, present)
    reworded = kept_allowances(comparison, fresh) if can_measure else None
    results.known = reworded or _measured_before(comparison)
    is_steady = not found and not old.allowances and not run.fresh and old.format == new.format
    return [_Update(post, results, listed, found, can_measure and not is_steady and not reworded)]


def _measured_before(comparison: Comparison) -> dict[int | str, list[Allowance]]:
    """Returns the allowances of each cell that gives the very same output on the same machine."""
    post, old, run = comparison.post, comparison.record, comparison.run
    known: dict[int | str, list[Allowance]] = {}
    if not old.intact or not comparison.is_same_machine:
        return known
    for was, now in paired(old.run.cells, run.cells):
        if was is not None and now is not None:
            cell, earlier = post.cells[now], old.run.cells[was]
            if earlier.outputs and shown(cell, earlier) == shown(cell, run.cells[now]):
                known[now] = earlier.varies
    return known


def _is_behind(post: Post, old: Record, new: Record, present: Present) -> bool:
    """Whether the project's own share in the record is out of date, although the results hold."""
    if not old.intact or old.saved.keys() != new.saved.keys():
        return True
    # What may vary, or was matched only nearly, is to be shown as the present code gives it.
    is_loose = old.allowances or [c.outputs for c in old.run.cells] != [
        c.outputs for c in new.run.cells
    ]
    if is_loose and not Comparison(post, old, new.run, present).is_all_as_recorded:
        return True
    return _origin(old.run, post) != _origin(new.run, post)


def _is_older(old: Record, new: Record) -> bool:
    return old.run.inputs != new.run.inputs or old.run.machine != new.run.machine


def _origin(run: Run, post: Post) -> object:
    matter = [each for each in run.inputs if each.kind.frozen is not Frozen.NOTHING]
    matter += [each for each in run.inputs if each.kind is Kind.WITHHELD and each.subject]
    inputs = {each: run.inputs[each] for each in matter} if post.frozen else {}
    inputs |= {each: "" for each in run.inputs if each.kind is Kind.KEPT}
    return [(cell.meaning, cell.inline, cell.withheld) for cell in run.cells], inputs


def _save(update: _Update, spread: Spread, present: Present) -> None:
    post, run, saved = update.post, update.results.run, update.results.saved
    varies = update.results.known | spread.allowances
    cells = [replace(cell, varies=varies.get(at, [])) for at, cell in enumerate(run.cells)]
    record = Record(
        records.for_record(post, replace(run, cells=cells), present), update.listings, saved
    )
    record.saved_varies = {name: varies.get(name, []) for name in saved}
    shelf.put_in_record(present.project, post, run)
    records.save(present.project, post, record)
    if post.cells and not post.frozen:  # It may hold the old record's timings.
        cache.save(present.project, post, run)


def _tell(update: _Update, spread: Spread, say: Callable[[str], None]) -> None:
    for change in update.changes or ():
        say(str(change.finding(change.how.accepted)))
    if lines := told(update.post, spread):
        say("\n".join(lines))
    how = "recorded" if update.changes is None else "record updated"
    say(f"{update.post.name}: {how}{' (same results)' if update.changes == [] else ''}")
