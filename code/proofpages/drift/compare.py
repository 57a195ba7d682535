"""A post's fresh results against its record."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from proofpages.drift.diff import diff, explained, in_words
from proofpages.findings import Finding, Place
from proofpages.posts.model import Cell, Listing
from proofpages.posts.post import Post
from proofpages.project import Project
from proofpages.run.inputs.files import Files
from proofpages.run.inputs.present import Present
from proofpages.run.matching.allowing import Mismatch
from proofpages.run.matching.excuses import ARITHMETIC
from proofpages.run.matching.runs import Comparison, paired
from proofpages.run.model import Allowance
from proofpages.run.saved import shown_files, writer_of
from proofpages.run.store.records import Record
from proofpages.syntax import meaning


class How(Enum):
    """As `check` puts it, and as `accept` does."""

    NEW = "is not in the record", "is new"
    GONE = "is gone from the post", "is gone from the post"
    UNSAVED = "is no longer saved by its cells", "is no longer saved by its cells"
    DRIFTED = "drifted from its record", "changed"
    # Its margin could hide what the change did.
    UNMEASURED = (
        "is sensitive to arithmetic, and the code or data behind it changed",
        "is the same, from other code or data",
    )

    def __init__(self, refused: str, accepted: str) -> None:
        self.refused, self.accepted = refused, accepted


@dataclass(frozen=True)
class Change:
    place: Place
    subject: str
    how: How
    detail: str = ""
    # Only the machine or the packages can have caused it.
    is_unexplained: bool = False

    def finding(self, verb: str, remedy: str = "") -> Finding:
        return Finding(self.place, f"{self.subject} {verb}", remedy, self.detail)


def subject_of(key: int | str, cell: Cell, otherwise: str = "output") -> str:
    """How a message names a saved file, given by its name, or a cell, given by its number."""
    if isinstance(key, str):
        return f"the saved file {key}"
    return cell.called if cell.inline else otherwise


def cell_of(key: int | str, post: Post) -> Cell:
    """The cell of this number, or the one whose options hold for the saved file of this name."""
    return post.cells[key] if isinstance(key, int) else writer_of(key, post)


def details_of(found: list[Mismatch], project: Project, post: Post, key: int | str) -> str:
    """Says how the outputs of a cell or a saved file changed."""
    part = f"cell{key + 1}" if isinstance(key, int) else Path(key).name
    details = []
    for number, mismatch in enumerate(found, 1):
        sheet = project.cache / "drift" / f"{post.uri.replace('/', '-')}-{part}-{number}.png"
        details.append(explained(mismatch, sheet, project))
    return "\n".join(details)


def changes(
    project: Project, post: Post, old: Record, new: Record, present: Present | None = None
) -> Iterator[Change]:
    """Yields every way in which the new results differ from the old by more than is allowed."""
    comparison = Comparison(post, old, new.run, present or Present(Files(project)))
    yield from _listing_changes(post, old, new)
    yield from _saved_changes(comparison, new)
    for was, now in paired(old.run.cells, new.run.cells):
        if now is not None:
            varies = [] if was is None else old.run.cells[was].varies
            found = comparison.cell(was, now)
            if found or _is_sensitive(varies):
                how = How.NEW if was is None else How.DRIFTED
                yield from _change(comparison, now, found, how, comparison.is_as_recorded(was, now))
        elif was is not None and old.run.cells[was].outputs:
            gone = "\n".join(map(in_words, old.run.cells[was].outputs))
            yield Change(post.place, "a recorded output", How.GONE, diff(gone, ""))


def _listing_changes(post: Post, old: Record, new: Record) -> Iterator[Change]:
    places = {listing.target: listing.place for listing in post.all(Listing)}
    for target in new.listings | old.listings:
        before, after = old.listings.get(target), new.listings.get(target)
        if before is None:
            yield Change(places[target], f"the listing {target}", How.NEW, diff("", after or ""))
        elif after is None:
            yield Change(post.place, f"the recorded listing {target}", How.GONE, diff(before, ""))
        elif meaning(before) != meaning(after):
            detail = diff(before, after)
            yield Change(places[target], f"the listed code {target}", How.DRIFTED, detail)


def _saved_changes(comparison: Comparison, new: Record) -> Iterator[Change]:
    post, old = comparison.post, comparison.record
    for name, output in new.saved.items():
        # Format 1 left out what programs and native code saved.
        if name in old.saved or old.format > 1:
            found = comparison.saved(name, output)
            if found or _is_sensitive(old.saved_varies.get(name, [])):
                how = How.DRIFTED if name in old.saved else How.NEW
                yield from _change(comparison, name, found, how, comparison.is_all_as_recorded)
    no_longer_saved = old.saved.keys() - new.saved.keys()
    for name in shown_files(comparison.present.project, post, new.run, names=no_longer_saved):
        yield Change(post.place, f"the file {name}, which the page shows,", How.UNSAVED)


def _is_sensitive(allowances: list[Allowance]) -> bool:
    return any(allowance.what == ARITHMETIC for allowance in allowances)


def _change(
    comparison: Comparison, key: int | str, found: list[Mismatch], how: How, is_as_recorded: bool
) -> Iterator[Change]:
    project, post = comparison.present.project, comparison.post
    cell = cell_of(key, post)
    if found:
        details = details_of(found, project, post, key)
        is_unexplained = is_as_recorded and not comparison.is_same_machine
        yield Change(cell.place, subject_of(key, cell), how, details, is_unexplained)
    elif not is_as_recorded and cell.options.compare and cell.options.shows_output:
        yield Change(cell.place, subject_of(key, cell), How.UNMEASURED, comparison.what_changed)
