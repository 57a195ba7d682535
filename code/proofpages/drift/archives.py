"""Posts that do not run, as `check` counts them and as `accept` brings one back."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from proofpages.drift.compare import changes
from proofpages.findings import Fault, Finding, Place, counted
from proofpages.posts.post import Post
from proofpages.project import Project
from proofpages.render.archive import is_unchecked
from proofpages.run.archives import SAVED, saved_path, saved_results
from proofpages.run.store import records
from proofpages.run.store.records import Record


def unchecked_count(posts: Iterable[Post]) -> str:
    """Returns the sentence on archives for the gate's summary, or "" if there are none."""
    number = sum(map(is_unchecked, posts))
    return f" Unchecked: {counted(number, 'archived page')}." if number else ""


def strays(project: Project, uris: Iterable[str]) -> list[Finding]:
    """Returns a finding for each file of saved outputs that belongs to none of these pages."""
    owned = {saved_path(project, uri) for uri in uris}
    remedy = "If the post was renamed, rename this folder to match. Otherwise delete it."
    return [
        Finding(Place(project.name(path)), "these saved outputs have no post", remedy)
        for path in sorted(set(project.records.rglob(SAVED)) - owned)
    ]


def never_run(project: Project, posts: Iterable[Post]) -> list[Post]:
    """Returns the posts that may have saved outputs, and have no recorded run."""
    able = (p for p in posts if p.form == ".ipynb" or saved_path(project, p.uri).exists())
    return [post for post in able if post.cells and not _recorded(project, post)]


def _recorded(project: Project, post: Post) -> Record | None:
    with suppress(Fault):
        record = records.load(project, post)
        return record if record and record.run.cells else None
    return None


def changes_since_saved(project: Project, post: Post) -> list[str]:
    """Returns what to say on how a post's first record differs from its saved outputs."""
    fresh, saved = _recorded(project, post), {}
    # Saved outputs that cannot be read are no reason to refuse fresh ones.
    with suppress(Fault):
        saved = saved_results(project, post)
    if not fresh or not any(result.outputs for result in saved.values()):
        return []
    cells = []
    for cell, result in zip(post.cells, fresh.run.cells, strict=True):
        unknown = result.outputs if cell.inline else []
        cells.append(replace(result, outputs=saved[cell].outputs if cell in saved else unknown))
    found = list(changes(project, post, replace(fresh, run=replace(fresh.run, cells=cells)), fresh))
    lines = [str(change.finding("differs from what was saved")) for change in found]
    outcome = f"{counted(len(found), 'change')} since" if found else "the same results as"
    lines.append(f"{post.name}: {outcome} its saved outputs")
    if (path := saved_path(project, post.uri)).exists():
        lines.append(f"{project.name(path)}: no longer used, and can be deleted")
    return lines
