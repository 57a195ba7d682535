"""An executed post as a notebook that runs in a clone of the project."""

import json
import re
from collections.abc import Callable
from typing import Any

from proofpages.findings import counted
from proofpages.posts.hidden_cells import block_cells
from proofpages.posts.model import Cell, Heading, Part
from proofpages.posts.post import Post
from proofpages.posts.titles import plain_words
from proofpages.project import Project
from proofpages.render.headings import WORKS_TITLE
from proofpages.render.jupyter_prose import JupyterProse
from proofpages.render.labels import Labels
from proofpages.run.inputs.kinds import Kind
from proofpages.run.model import Run

_SET_UP = """\
# Find the project, and start where the post does.
import os, random, sys
from pathlib import Path

root = next((p for p in (Path.cwd(), *Path.cwd().parents) if (p / {post!r}).exists()), None)
if root is None:
    raise SystemExit("Move this notebook into a clone of the project, then run it again.")
sys.path.insert(0, str(root / {code!r}))
post_file = root / {post!r}
os.chdir(post_file.parent)"""
_SEEDS = {
    "numpy": "import numpy; numpy.random.seed(0)",
    "tensorflow": "import tensorflow; tensorflow.random.set_seed(0)",
    "torch": "import torch; _ = torch.manual_seed(0)",
}
_HIDDEN = """\
# The post does not show this cell, so its code is left out. This runs it from your clone.
from proofpages.posts.hidden_cells import run_hidden_cell

run_hidden_cell(post_file, {number}{folders})"""


def notebook(
    project: Project,
    post: Post,
    run: Run,
    labels: Labels,
    words: Callable[[Part], str],
    works: str,
) -> bytes:
    """Returns the notebook's file. `works` is the list of cited works, as HTML.

    `words` gives the text of a listing, inline value, reference or citation, and a formula's TeX.
    """
    needs = ", ".join(f"{name} {version}" for name, version in run.versions.items())
    clone = f"a clone of <{project.repo_url}>" if project.repo_url else "a clone of the project"
    intro = f"To run this notebook, put it anywhere in {clone}. It needs {needs}."
    writer = JupyterProse(post, labels, words)
    stretches = writer.stretches(post)
    if writer.hidden:
        hidden = counted(len(writer.hidden), "cell")
        intro += f" It leaves out the code of {hidden} that the post does not show."
    title, subtitle = post.meta.get("title"), post.meta.get("subtitle")
    opening = [title and f"# {title}", subtitle and str(subtitle), intro, _macros(post)]
    cells = [("markdown", "\n\n".join(filter(None, opening)))]
    if post.language == "python":
        set_up = _SET_UP.format(post=post.name, code=project.name(project.code))
        if "rich" in run.subjects(Kind.PACKAGE):
            set_up += "\nimport rich.style  # It draws a random number as it is imported."
        set_up += "\nrandom.seed(0)"
        # Importing a framework early would undo a setting that the post makes first.
        if not any("environ" in cell.code for cell in post.cells):
            set_up += "".join(f"\n{seed}" for name, seed in _SEEDS.items() if name in run.uses)
        cells.append(("code", set_up))
    for prose, cell in zip(stretches, [*writer.cells, None], strict=True):
        cells.append(("markdown", prose.strip("\n")))
        if cell:
            cells.append(
                _stand_in(project, post, cell) if cell in writer.hidden else ("code", cell.code)
            )
    if works:
        cells.append(
            ("markdown", works if _ends_in_references(post) else f"## References\n\n{works}")
        )
    raising = {cell.code for cell in post.cells if cell.options.error}
    kept = [(kind, source) for kind, source in cells if source.strip()]
    kernel = "python3" if post.language == "python" else post.kernel or post.language
    spec = {"name": kernel, "display_name": kernel, "language": post.language}
    document = {
        "cells": [
            _cell(n, kind, source, source in raising) for n, (kind, source) in enumerate(kept)
        ],
        "metadata": {"kernelspec": spec},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return json.dumps(document, indent=1).encode()


def _macros(post: Post) -> str:
    """The front matter's macros as a formula, which defines them for the whole notebook."""
    definitions = ""
    for name, body in (post.meta.get("macros") or {}).items():
        count = max(re.findall(r"#(\d)", str(body)), default="")
        arguments = f"[{count}]" if count else ""
        command = "\\" + str(name).removeprefix("\\")
        definitions += rf"\newcommand{{{command}}}{arguments}{{{body}}}"
    return definitions and f"${definitions}$"


def _ends_in_references(post: Post) -> bool:
    """Whether the post's last heading is its own for the cited works."""
    last = "".join(plain_words(heading.inner) for heading in post.all(Heading)[-1:])
    return bool(WORKS_TITLE.match(last))


def _stand_in(project: Project, post: Post, cell: Cell) -> tuple[str, str]:
    """The kind and source of what takes a hidden cell's place."""
    if post.language != "python":
        return "markdown", f"*A cell is left out here. Its code is in `{post.name}`.*"
    folders = f", root, root / {project.name(project.docs)!r}" * any(post.other_files.values())
    return "code", _HIDDEN.format(number=block_cells(post).index(cell) + 1, folders=folders)


def _cell(number: int, kind: str, source: str, raises: bool) -> dict[str, Any]:
    metadata = {"tags": ["raises-exception"]} if raises else {}
    cell = {"id": f"cell-{number}", "cell_type": kind, "metadata": metadata, "source": source}
    return {**cell, "execution_count": None, "outputs": []} if kind == "code" else cell
