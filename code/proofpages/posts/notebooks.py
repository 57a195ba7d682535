"""The cells of an .ipynb notebook or a percent script, with their places."""

import base64
import json
import re
from dataclasses import dataclass, field
from typing import Any

from proofpages.findings import Fault, Place

_MARKER = re.compile(r"(?m)^[ \t]*# ?%%(?:%*\s.*)?$")


@dataclass
class Chunk:
    kind: str  # markdown, code or raw
    source: str
    place: Place
    metadata: dict[str, Any] = field(default_factory=dict)
    # Pasted pictures by name, each with its type.
    attachments: dict[str, tuple[bytes, str]] = field(default_factory=dict)
    # As the notebook has them. Only an archive shows these.
    outputs: list[Any] = field(default_factory=list)


def is_percent_script(text: str) -> bool:
    """A helper module may hold `# %%` too, but only a post has prose or front matter."""
    dated = re.match(r"\s*# ---\s*\n(?:#.*\n)*?# date:", text)
    prose = re.search(r"(?m)^# ?%%.*\[(markdown|md|raw)\]|\A\s*# ---\s*$", text)
    return bool(dated or (prose and _MARKER.search(text)))


def read_ipynb(text: str, name: str) -> tuple[list[Chunk], dict[str, Any]]:
    try:
        notebook = load_notebook(text, name)
        cells = enumerate(notebook["cells"], 1)
        chunks = [_chunk(cell, Place(name, 1, number)) for number, cell in cells]
        return chunks, dict(notebook.get("metadata") or {})
    except (KeyError, TypeError, AttributeError, ValueError):
        problem = "this file is JSON, but not a notebook"
        raise Fault.at(Place(name), problem, "Save it again from Jupyter.") from None


def _chunk(cell: Any, place: Place) -> Chunk:
    source = "".join(cell.get("source") or "").replace("\r\n", "\n")
    chunk = Chunk(cell["cell_type"], source, place, dict(cell.get("metadata") or {}))
    chunk.metadata["tags"] = list(chunk.metadata.get("tags") or [])
    chunk.outputs = cell.get("outputs") or []
    for name, bundle in (cell.get("attachments") or {}).items():
        for mime, data in list(bundle.items())[:1]:
            encoded = "".join(data)
            content = encoded.encode() if encoded.startswith("<") else base64.b64decode(encoded)
            chunk.attachments[name] = content, mime
    return chunk


def load_notebook(text: str, name: str) -> Any:
    """Returns the notebook's JSON, in the fourth version of its format."""
    notebook = _load(text, name)
    if notebook["nbformat"] >= 4:
        return notebook
    import nbformat

    try:
        return nbformat.convert(nbformat.reader.reads(text), 4)
    except Exception as error:  # Its converters raise whatever they run into.
        raise ValueError from error


def _load(text: str, name: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        place = Place(name, error.lineno)
        problem, remedy = f"is not valid JSON ({error.msg})", "Mend that line, or restore the file."
        if not text.strip():
            problem, remedy = "is empty", "Save it from Jupyter, or delete it."
        elif text.startswith("version https://git-lfs"):
            problem, remedy = "is a Git LFS pointer", "Run: git lfs pull"
        elif error.pos >= len(text.rstrip()) or "Unterminated" in error.msg:
            problem = "is cut off: its JSON ends early"
            remedy = "Restore it from git or from .ipynb_checkpoints."
        raise Fault.at(place, f"this notebook {problem}", remedy) from None


def read_percent(text: str, name: str) -> tuple[list[Chunk], dict[str, Any]]:
    import jupytext
    import yaml

    try:
        notebook = jupytext.reads(text, fmt="py:percent")
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        remedy = "Check the lines between `# ---`, and quote any value that holds a colon."
        place = Place(name, mark.line + 2 if mark else 1)
        raise Fault.at(place, "cannot read the header of this script", remedy) from None
    # Jupytext keeps no line numbers, so each cell is found again by its first line.
    typed = text.split("\n")
    lines = [line.strip("# \t") for line in typed]
    chunks, at = [], 0
    for cell in notebook.cells:
        source = cell.source.split("\n")
        blank = next((n for n, line in enumerate(source) if line.strip("# \t")), 0)
        first = source[blank].strip("# \t")
        found = next((n for n in range(at, len(lines)) if lines[n] == first), at) - blank
        for number, line in enumerate(source if cell.cell_type == "code" else ()):
            # Jupytext takes a comment such as "# ls is a command" for a shell command.
            if typed[found + number : found + number + 1] == [f"# {line}"] and not re.search(
                "[%!?]", line
            ):
                source[number] = source[number] if source[0].startswith("%%") else f"# {line}"
        chunks.append(
            Chunk(cell.cell_type, "\n".join(source), Place(name, found + 1), cell.metadata)
        )
        if cell.cell_type != "raw":  # whose header lines jupytext may have taken out
            at = found + len(source)
    return chunks, notebook.metadata
