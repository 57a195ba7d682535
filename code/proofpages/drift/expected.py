"""What a running post should give, so that the site can be built and checked meanwhile.

Its record is only the change's own word. That build counts only if the run then bears it out.
"""

from collections.abc import Iterable
from concurrent.futures import Future
from contextlib import suppress

from proofpages.findings import Fault
from proofpages.posts.post import Post
from proofpages.project import Project
from proofpages.run.inputs.kinds import WRITES, Kind
from proofpages.run.model import Run, shown
from proofpages.run.reuse import why_other_cells
from proofpages.run.store import records


def expected_runs(project: Project, posts: Iterable[Post]) -> dict[Post, Run]:
    """Returns the recorded run of each post that has one for its cells, and writes no files."""
    expected = {}
    for post in posts:
        with suppress(Fault):
            record = records.load(project, post) if post.cells and not post.frozen else None
            if not record or why_other_cells(post, record.run):
                continue
            if not record.run.subjects(Kind.MADE, Kind.WITHHELD):
                expected[post] = record.run
    return expected


def came_true(post: Post, expected: Run, running: "Future[Run]") -> bool:
    """Waits for the run, and returns whether it makes the same page as the expected one."""
    if running.exception():
        return False
    run = running.result()
    if run.failure or run.subjects(*WRITES):
        return False
    cells = zip(post.cells, expected.cells, run.cells, strict=True)
    return all(shown(cell, was) == shown(cell, now) for cell, was, now in cells)
