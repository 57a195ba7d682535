"""Runs posts again under other conditions, to learn what in their results may vary."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

from proofpages.drift.compare import cell_of, details_of, subject_of
from proofpages.drift.scope import Scope
from proofpages.drift.undoing import undone
from proofpages.findings import Fault, Finding
from proofpages.posts.model import Cell
from proofpages.posts.post import Post
from proofpages.project import Project
from proofpages.run.claims import FALSE
from proofpages.run.inputs.journal import PROGRAM
from proofpages.run.inputs.kinds import WRITES, Kind
from proofpages.run.kernels.preload import forecast
from proofpages.run.kernels.variation import Variation
from proofpages.run.matching import seeds
from proofpages.run.matching.allowing import mismatches
from proofpages.run.matching.excuses import ARITHMETIC, SPACING, Terms
from proofpages.run.matching.measuring import (
    CARRIED_OVER,
    RANDOM,
    TOO_WIDE,
    UNDECIDED,
    Evidence,
    measure,
)
from proofpages.run.model import Allowance, Output, Run, shown
from proofpages.run.outputs.tracebacks import failures
from proofpages.run.runner import Runner
from proofpages.run.saved import saved_files, writer_of

_OTHERWISE = "Or publish it uncompared, with `#| compare: false`, and say what must hold in claims."
# The problem and the remedy for each trouble. Of several, the first here is told.
_REFUSALS = {
    RANDOM: (
        "is not repeatable: two runs gave different output",
        "Seed its randomness (as in np.random.default_rng(0)), or leave out what varies.\n"
        "Or allow for it with `#| tolerance: 0.01`.",
    ),
    CARRIED_OVER: (
        "is not repeatable: it gives other output once the post's own files are there",
        "Have the post start afresh or give the same output from the files that it wrote.\n"
        "To spare a long computation, put it under `@proofpages.keep`.",
    ),
    TOO_WIDE: (
        "changes too much with the processor and its threads for a comparison to mean anything",
        "Compute it once, in a function under `@proofpages.keep` or in a post with `freeze: true`.",
    ),
}
_FOR_A_FILE = "A saved file takes its options from the first cell that names it, even in a comment."
_MOST_TOLD = 12


@dataclass
class Results:
    """What a run gave that readers see."""

    run: Run
    saved: dict[str, Output]
    # The cells and saved files that need no measuring, with what is known to vary in them.
    known: dict[int | str, list[Allowance]] = field(default_factory=dict)


@dataclass
class Spread:
    """What varies in a post: by the number of each cell, and the name of each saved file."""

    allowances: dict[int | str, list[Allowance]] = field(default_factory=dict)
    # The cells and files that no allowance can serve.
    findings: list[Finding] = field(default_factory=list)
    needs_another_run: bool = False
    has_failed: bool = False
    remark: str = ""


def measure_posts(scope: Scope, first: dict[Post, Results]) -> dict[Post, Spread]:
    """Returns what varies in each post. The files that they wrote are left as they were."""
    spreads: dict[Post, Spread] = {}
    waiting = list(first)
    # A post may need the true date, or the newest instructions, to run at all.
    for arithmetic, surroundings in ((True, True), (True, False), (False, False)):
        if not waiting:
            break
        with tempfile.TemporaryDirectory(prefix="proofpages-") as folder:
            variation = Variation(Path(folder), arithmetic, surroundings)
            spreads |= _measure_under(scope, {post: first[post] for post in waiting}, variation)
        waiting = [post for post in waiting if spreads[post].has_failed]
        # A claim says what holds on any processor, so one that fails on another is not excused.
        if not surroundings:
            waiting = [post for post in waiting if not _has_false_claim(spreads[post])]
    return spreads


def _has_false_claim(spread: Spread) -> bool:
    return any(finding.problem.startswith(FALSE) for finding in spread.findings)


def _measure_under(
    scope: Scope, first: dict[Post, Results], variation: Variation
) -> dict[Post, Spread]:
    runs = {post: [results] for post, results in first.items()}
    spreads: dict[Post, Spread] = {}
    third = replace(variation, arithmetic=False)
    fourth = replace(third, surroundings=False)
    undecided = first
    for conditions in (variation, third, fourth):
        for post, results in _run(scope, undecided, conditions).items():
            if isinstance(results, Fault):
                spreads[post] = Spread(findings=list(results.findings), has_failed=True)
            else:
                runs[post].append(results)
                spreads[post] = _spread(scope.project, post, runs[post], variation)
        undecided = {post: first[post] for post in undecided if spreads[post].needs_another_run}
    return spreads


def _run(
    scope: Scope, first: dict[Post, Results], variation: Variation
) -> dict[Post, Results | Fault]:
    """Returns what each post gives when it runs once more."""
    found: dict[Post, Results | Fault] = {}
    if not first:
        return found
    project = scope.project
    runner = Runner(project, variation=variation)
    with undone(project, (each.run for each in first.values())) as created, closing(runner):
        running = runner.start(first, afresh=True, thaw=True)
        for post, earlier in first.items():
            try:
                run = running[post.name].result()
                created += run.created
                if run.failure:
                    raise Fault(*failures(post, run))
                saved = saved_files(project, post, run, scope.published, earlier.saved)
                found[post] = Results(run, saved)
            except Fault as fault:
                found[post] = fault
    return found


def _evidence(project: Project, post: Post, first: Run, variation: Variation) -> Evidence:
    code = [cell.code for cell in post.cells]
    code += [source.decode(errors="replace") for source in forecast(project, post).modules.values()]
    calls = seeds.calls_in(code)
    return Evidence(
        shifted=variation.surroundings,
        unseeded=any(map(seeds.is_unseeded, calls)),
        seeded_by_clock=any(map(seeds.is_seeded_by_clock, calls)),
        starts_programs=PROGRAM in first.subjects(Kind.UNSEEN),
        left_files=bool(first.subjects(*WRITES)),
    )


def _spread(project: Project, post: Post, runs: list[Results], variation: Variation) -> Spread:
    evidence = _evidence(project, post, runs[0].run, variation)
    spread = Spread()
    if not variation.surroundings:
        spread.remark = "it fails under another date or processor, so less was measured"
    for key, cell, outputs in _compared(post, runs):
        found = measure(outputs, replace(evidence, tolerance=cell.options.tolerance))
        if UNDECIDED in found.troubles:
            spread.needs_another_run = True
        elif found.troubles:
            trouble = next(each for each in _REFUSALS if each in found.troubles)
            if not variation.arithmetic:  # Nothing was varied, so nothing else is to blame.
                trouble = RANDOM
            spread.findings.append(_refusal(project, post, key, outputs, trouble))
        elif found.allowances:
            spread.allowances[key] = found.allowances
    return spread


def _compared(
    post: Post, runs: list[Results]
) -> Iterator[tuple[int | str, Cell, list[list[Output]]]]:
    """Yields the key of each cell and saved file, its cell, and its outputs in each run."""
    for at, cell in enumerate(post.cells):
        if cell.options.compare and at not in runs[0].known:
            yield at, cell, [shown(cell, results.run.cells[at]) for results in runs]
    for name in runs[0].saved:
        cell = writer_of(name, post)
        if cell.options.compare:
            yield name, cell, [_saved(name, results) for results in runs]


def _saved(name: str, results: Results) -> list[Output]:
    return [results.saved[name]] if name in results.saved else []


def _refusal(
    project: Project, post: Post, key: int | str, outputs: list[list[Output]], trouble: str
) -> Finding:
    cell, first = cell_of(key, post), outputs[0]
    other = next(each for each in outputs if each != first)
    found = mismatches(first, other, [], Terms(tolerance=cell.options.tolerance))
    problem, remedy = _REFUSALS[trouble]
    remedies = [remedy, _OTHERWISE]
    if isinstance(key, str):
        remedies.append(_FOR_A_FILE)
    return Finding(
        cell.place,
        f"{subject_of(key, cell, 'this cell')} {problem}",
        "\n".join(remedies),
        details_of(found, project, post, key),
    )


def told(post: Post, spread: Spread) -> list[str]:
    """What will be allowed, in lines for the author."""
    lines = [f"{post.name}: {spread.remark}"] if spread.remark else []
    for key, allowances in spread.allowances.items():
        cell = cell_of(key, post)
        places = defaultdict(list)
        for allowance in allowances:
            places[_in_words(allowance)].append(allowance.where or " | ".join(allowance.lines))
        lines.append(f"{cell.place}: {subject_of(key, cell)} may vary in")
        for what in list(places)[:_MOST_TOLD]:
            examples = list(dict.fromkeys(places[what]))[:3]
            lines.append(f"  {what}: {' | '.join(examples)}")
        if len(places) > _MOST_TOLD:
            lines.append("  … and more, listed in the record")
    return lines


def _in_words(allowance: Allowance) -> str:
    if allowance.what != ARITHMETIC:
        return allowance.what
    share = f" and {100 * allowance.relative:.2g}%" if 0 < allowance.relative < 1 else ""
    return f"{allowance.what}, by up to {allowance.absolute:g}{share} on other machines"


def for_readers(allowances: list[Allowance]) -> list[str]:
    """The kinds of thing that may vary, for a post's note."""
    words = {ARITHMETIC: "numbers that depend on the processor, within a measured margin"}
    kinds = (each.what for each in allowances if each.what != SPACING)
    return list(dict.fromkeys(words.get(kind, kind) for kind in kinds))
