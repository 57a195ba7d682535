"""A record follows its post to a new name, since a frozen one could not be made again."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from proofpages.drift.scope import Scope
from proofpages.findings import Fault
from proofpages.posts.post import Post
from proofpages.project import Project
from proofpages.run.inputs.kinds import Input
from proofpages.run.kept import shelf
from proofpages.run.store import records
from proofpages.run.store.records import Record
from proofpages.syntax import meaning


def follow_renames(scope: Scope) -> Iterator[str]:
    """Give each post that has no record an ownerless one with its cells. Yields what it did."""
    project = scope.project
    # Records that are left are then removed, so a draft has to get its own too.
    drafts = scope.unpublished if scope.tidies else []
    for post in (*scope.posts, *drafts):
        if not post.cells or records.record_path(project, post.uri).exists():
            continue
        cells = [meaning(cell.code) for cell in post.cells]
        for path, record in _readable(scope, post):
            if cells == [cell.meaning for cell in record.run.cells]:
                renamed = _renamer(project, post, path)
                moved = _in_new_folder(record, renamed)
                shelf.move_beside(path, records.record_path(project, post.uri), renamed)
                records.move(project, post, path)
                if moved != record:
                    records.save(project, post, moved)
                scope.ownerless.remove(path)
                yield f"{project.name(path)}: moved to its post, which is now {post.name}"
                break


def _readable(scope: Scope, post: Post) -> Iterator[tuple[Path, Record]]:
    for path in scope.ownerless:
        with suppress(Fault):
            if record := records.load(scope.project, post, path):
                yield path, record


def _renamer(project: Project, post: Post, path: Path) -> Callable[[str], str]:
    """Returns what gives the new path of a file that moved with the post, or of its folder."""
    old_folder = project.name(project.docs / path.relative_to(project.records).parents[1])
    new_folder = project.name(post.path.parent)

    def moved(name: str) -> str:
        is_gone = name.startswith(f"{old_folder}/") and not (project.root / name).exists()
        is_gone |= name == old_folder
        return new_folder + name.removeprefix(old_folder) if is_gone else name

    return moved


def _in_new_folder(record: Record, moved: Callable[[str], str]) -> Record:
    """The record, with the new paths of the files that moved with the post."""
    inputs = {Input(kind, moved(name)): value for (kind, name), value in record.run.inputs.items()}
    saved = {moved(name): output for name, output in record.saved.items()}
    if not record.intact:  # Saving it again would vouch for the edit.
        return record
    return replace(record, run=replace(record.run, inputs=inputs), saved=saved)
