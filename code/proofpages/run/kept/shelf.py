"""Kept results as the runner and the gate see them: whether they hold, and where they belong."""

import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from proofpages.disk import digest
from proofpages.posts.post import Post
from proofpages.project import Project
from proofpages.run.inputs.files import MISSING
from proofpages.run.inputs.kinds import Input, Kind
from proofpages.run.inputs.present import Present
from proofpages.run.kept import entries, files
from proofpages.run.kept.brief import KeepError, brief_for
from proofpages.run.kept.entries import DAMAGE, Entry
from proofpages.run.model import Failure, Run
from proofpages.run.saved import shown_files, writer_of
from proofpages.run.store import encoding

HOLDS = "holds"
# A result in the cache that belongs to no post, as one from Jupyter, stays for so long.
_STRAY_SECONDS = 30 * 86_400


def _stored(project: Project, post: Post, subject: str) -> tuple[Path, Entry] | None:
    """A subject is the entry's name, and after a space, what its cell hides."""
    name, _, hidden = subject.partition(" ")
    brief = brief_for(project, post)
    for folder in (entries.in_record(brief), entries.in_cache(brief)):
        path = folder / f"{name}.json"
        with suppress(*DAMAGE, KeepError):
            if entries.FILE_NAME.fullmatch(f"{name}.json") and path.with_suffix(".npz").exists():
                entry = entries.read(path)
                if entries.shows_enough(entry, hidden):
                    return path, entry
    return None


def entries_of(project: Project, post: Post, run: Run) -> Iterator[Entry]:
    """Yields the entry of each kept result that the run used."""
    stored = (_stored(project, post, subject) for subject in run.subjects(Kind.KEPT))
    yield from {path.name: entry for path, entry in filter(None, stored)}.values()


def state(present: Present, subject: str, post: Post) -> str:
    """Returns the value of a kept result as an input: that it holds, or why it does not."""
    stored = _stored(present.project, post, subject)
    return (files.outdated_by(stored[1], post, present) or HOLDS) if stored else MISSING


def is_all_compared(post: Post, run: Run, present: Present) -> bool:
    """Whether all that the post's kept functions read is on this machine to be compared."""
    used = entries_of(present.project, post, run)
    return all(files.is_all_compared(entry, post, present) for entry in used)


def misuse(project: Project, post: Post, run: Run) -> Failure | None:
    """Returns a failure if the post needs a file that only a real call would write."""
    read = set(run.subjects(Kind.FILE, Kind.DATABASE))
    for entry in entries_of(project, post, run):
        needed = read.intersection(entry.wrote) or shown_files(project, post, run, (), entry.wrote)
        for name in sorted(needed):
            problem = (
                f"the post uses {name}, which `{entry.function}` writes only when it is computed"
            )
            remedy = "Return what the file holds, and use or save that outside the function."
            return Failure(post.cells.index(writer_of(name, post)), problem, remedy)
    return None


def put_in_record(project: Project, post: Post, run: Run) -> None:
    """Copy the run's results beside its record, without the output that the post hides."""
    folder = entries.in_record(brief_for(project, post))
    hiding: dict[str, set[str]] = {}
    for subject in run.subjects(Kind.KEPT):
        name, _, hidden = subject.partition(" ")
        hiding.setdefault(name, set()).add(hidden)
    for name, kinds in hiding.items():
        hidden = max(kinds, key=["all", "stderr", ""].index)
        if stored := _stored(project, post, f"{name} {hidden}"):
            _put(stored[0], entries.in_cache(brief_for(project, post)), folder, hidden)


def _put(path: Path, cache: Path, record: Path, hidden: str) -> None:
    try:
        entries.members(path, entries.read(path))
    except DAMAGE:
        path = cache / path.name
    # What the post hides today, it may show again tomorrow.
    if hidden and not (cache / path.name).exists():
        entries.copy(path, cache)
    if path.parent != record or hidden not in ("", entries.read(path).withheld):
        entries.copy(path, record, hidden)


def prune(project: Project, post: Post, run: Run) -> list[Path]:
    """Remove the post's results that its run did not use. Returns those that its record held."""
    brief = brief_for(project, post)
    used = {subject.partition(" ")[0] for subject in run.subjects(Kind.KEPT)}
    _prune(entries.in_cache(brief), used)
    return _prune(entries.in_record(brief), used)


def _prune(folder: Path, used: Iterable[str] = ()) -> list[Path]:
    unused = [path for path in entries.listed(folder) if path.stem not in used]
    for path in unused:
        entries.remove(path)
    with suppress(OSError):
        folder.rmdir()
    return unused


def remove_beside(record: Path) -> None:
    """Remove the results of a record that is gone."""
    _prune(record.parent / entries.FOLDER)
    with suppress(OSError):
        record.parent.rmdir()


def prune_strays(project: Project, posts: Iterable[str]) -> None:
    """Remove the old results in the cache that none of the posts with these names has."""
    owned = set(map(digest, posts))
    for folder in (project.cache / entries.FOLDER).glob("*"):
        if folder.name not in owned:
            paths = entries.listed(folder)
            _prune(
                folder, {p.stem for p in paths if time.time() - p.stat().st_mtime < _STRAY_SECONDS}
            )


def move_beside(old: Path, new: Path, moved: Callable[[str], str]) -> None:
    """Give a renamed post its results. `moved` gives the new name of a file or folder."""
    for path in entries.listed(old.parent / entries.FOLDER):
        target = new.parent / entries.FOLDER / path.name
        with suppress(*DAMAGE):
            entry = entries.read(path)
            inputs = encoding.inputs_from_json(entry.inputs)
            inputs = {Input(kind, moved(name)): value for (kind, name), value in inputs.items()}
            entry = replace(entry, inputs=encoding.inputs_to_json(inputs))
            entry.sources = {_moved_part(part, moved): then for part, then in entry.sources.items()}
            entry.folder = moved(entry.folder)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path.with_suffix(".npz"), target.with_suffix(".npz"))
            entries.write(target, entry)
            entries.remove(path)
    for folder in (old.parent / entries.FOLDER, old.parent):
        with suppress(OSError):
            folder.rmdir()


def _moved_part(part: str, moved: Callable[[str], str]) -> str:
    name, _, function = part.rpartition(":")
    return f"{moved(name)}:{function}"
