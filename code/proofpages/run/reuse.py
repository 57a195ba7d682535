"""Whether a stored run, from the cache or from a record, still holds for its post."""

from contextlib import suppress

from proofpages.findings import Fault
from proofpages.posts.post import Post
from proofpages.run.inputs.kinds import Input, Kind, changed
from proofpages.run.inputs.present import Present
from proofpages.run.model import Run
from proofpages.run.saved import shown_files
from proofpages.run.store import cache, records
from proofpages.syntax import meaning


def stored_run(post: Post, present: Present) -> tuple[Run | None, str]:
    """A run whose known inputs are all unchanged, or else why there is none."""
    reason = "it has not run before"
    cached = cache.load(present.project, post)
    if cached:
        reason = why_outdated(post, cached, present)
        if not reason:
            return cached, ""
        # A record leaves out such things as a package's settings file. The cache knows them.
        if any(each.kind is Kind.SETTING for each in changed(cached.inputs, present, post)):
            return None, reason
    with suppress(Fault):
        record = records.load(present.project, post)
        if record and record.intact:
            flaw = why_outdated(post, record.run, present)
            if not flaw:
                return record.run, ""
            reason = reason if cached else flaw
    return None, reason


def why_outdated(post: Post, run: Run, present: Present) -> str:
    """Returns why a stored run no longer holds for its post, or nothing if it does."""
    if reason := why_other_cells(post, run):
        return reason
    different = changed(run.inputs, present, post) or _lost(post, run, present)
    return different[0].change if different else ""


def why_other_cells(post: Post, run: Run) -> str:
    """Returns why a stored run is not one of the post's present cells, or nothing if it is."""
    if len(post.cells) != len(run.cells):
        return "its cells changed"
    for cell, result in zip(post.cells, run.cells, strict=True):
        is_same = meaning(cell.code) == result.digest if result.digest else cell.code == result.code
        if not is_same or cell.inline != result.inline:
            return "its cells changed"
        if result.raised and not cell.options.error:
            return "a cell that raised may no longer do so"
    if post.kernel != run.kernel:
        return "its kernel changed"
    if not records.holds_all_shown(post, run):
        return "it shows output that its record leaves out"
    return ""


def _lost(post: Post, run: Run, present: Present) -> list[Input]:
    """The files that it made and that are no longer as it left them."""
    made = [Input(Kind.MADE, name) for name in run.made]
    lost = [each for each in made if each.value(present, post) != run.inputs[each]]
    # Two posts may use one name for a scratch file, and must not outdate each other for ever.
    writers = {each: present.files.writer(present.path(each.subject)) for each in lost}
    scratch = {each.subject for each in lost if writers[each] not in ("", post.name)}
    if scratch:
        scratch -= set(shown_files(present.project, post, run))
    return [each for each in lost if each.subject not in scratch]
