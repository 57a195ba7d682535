"""Lets a downloaded notebook run the cells that it leaves out, from the reader's clone.

Notebooks that readers have saved call `run_hidden_cell`, so its name and arguments must last.
"""

from pathlib import Path

from proofpages.posts.model import Cell
from proofpages.posts.post import Post
from proofpages.posts.reading import read_post
from proofpages.project import Project


def block_cells(post: Post) -> list[Cell]:
    """Returns the cells that run, less inline values. A hidden cell is known by its place here."""
    return [cell for cell in post.cells if not cell.inline]


def run_hidden_cell(
    path: Path, number: int, root: Path | None = None, docs: Path | None = None
) -> None:
    """Run a cell, counted from 1, of the post at `path`, in the notebook's own kernel.

    `root` and `docs` are the project's folders, for a post that is read from other files too.
    """
    from IPython.core.getipython import get_ipython

    folder = path.parent
    project = Project(
        root or folder, docs or folder, folder, folder, folder, folder, posts=(folder,)
    )
    cells = block_cells(read_post(project, path))
    if number > len(cells):
        raise SystemExit(f"{path} has changed since this notebook was made. Download it again.")
    result = get_ipython().run_cell(cells[number - 1].code)
    if not cells[number - 1].options.error:
        result.raise_error()
