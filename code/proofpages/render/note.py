"""The note on how a post was checked, which claims only what a stamp establishes."""

from html import escape

from proofpages.findings import counted
from proofpages.posts.model import Cell, Fence, Listing
from proofpages.posts.post import Post
from proofpages.render.evidence import counts
from proofpages.run.inputs.kinds import Kind
from proofpages.run.model import Run
from proofpages.run.store.stamps import Stamp


def _kept(stamp: Stamp) -> list[str]:
    if not stamp.kept:
        return []
    what = f"{counted(len(stamp.kept), 'result')} of {_functions(stamp.kept)}"
    if stamp.computed_kept:
        return [f"Kept, and computed again for this check: {what}."]
    since = "The code, arguments and data behind them have not changed since."
    if not stamp.saw_all_inputs:
        since = (
            "The code and arguments behind them have not changed since. "
            "Some of their files were not there to be compared."
        )
    return [f"Kept from an earlier run, and not computed again: {what}. {since}"]


def _functions(names: list[str]) -> str:
    return ", ".join(f"{name}()" for name in sorted(set(names)))


def _claims(post: Post, stamp: Stamp) -> list[str]:
    claims = []
    if stamp.unaffected_since:
        claims.append(
            "Its cells were not run again: nothing that they use has changed since commit "
            f"{stamp.unaffected_since}, whose record gives the results."
        )
        claims += _kept(stamp)
    elif post.cells and stamp.ran:
        claims.append("Every cell ran in a fresh kernel, and the results matched the record.")
        claims += _kept(stamp)
        if stamp.varies:
            kinds = "; ".join(stamp.varies)
            claims.append(f"These may vary between runs, and are shown as accepted: {kinds}.")
        if loosened := sum(
            bool(c.options.shows_output and c.options.tolerance) for c in post.cells
        ):
            claims.append(f"The author set a tolerance for {counted(loosened, 'cell')}.")
    elif post.cells:
        claims.append(
            "This post is frozen: its results come from a recorded run and were not computed "
            "again. Its cells, and the project code that they ran, have not changed since."
        )
        if not stamp.saw_all_inputs:
            claims.append("Some files that they read were not there to be compared.")
    if stamp.passed:
        claims.append(f"The project's {counted(stamp.passed, 'test')} passed.")
    if any(stamp.tests.values()):
        claims.append("Passing tests ran every line of the listed functions.")
    elif post.all(Listing):
        claims.append("The listings match the project's code.")
    if loose := sum(c.options.shows_output and not c.options.compare for c in post.cells):
        claims.append(f"The output of {counted(loose, 'cell')} was not compared.")
    unchecked = [fence for fence in post.all(Fence) if fence.unchecked]
    if skipped := len(unchecked) + sum(not cell.options.eval for cell in post.all(Cell)):
        claims.append(f"Code labelled unchecked ({counted(skipped, 'block')}) was left out.")
    return claims


def note_html(post: Post, run: Run | None, stamp: Stamp | None) -> str:
    versions = run.versions if run and run.cells else stamp.versions if stamp else {}
    if stamp:
        state, verdict, claims = "passed", "Check passed", _claims(post, stamp)
    else:
        state, verdict = "unchecked", "Not checked"
        claims = ["This build is unchecked: no check has passed on this version of the post."]
        if run and (kept := run.subjects(Kind.KEPT)):
            names = _functions([subject.partition("-")[0] for subject in kept])
            claims.append(f"Kept: {counted(len(kept), 'result')} of {names}.")
    claims += counts(post)
    if versions:
        names = ", ".join(f"{name} {version}".strip() for name, version in versions.items())
        claims.append(f"{'Recorded' if post.frozen else 'Run'} with {names}.")
    items = "".join(f"<li>{escape(claim, quote=False)}</li>" for claim in claims)
    return (
        f'<aside class="pp-checked pp-checked--{state}" data-pp-needs="cells" data-search-exclude '
        f'aria-label="How this was checked">'
        f"<p><b>How this was checked</b> <span>{verdict}</span></p>"
        f"<ul>{items}</ul></aside>"
    )
