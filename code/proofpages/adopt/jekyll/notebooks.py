"""A notebook saved in _data/ becomes plain content: its code and outputs as they were."""

import base64
import re
from typing import Any
from urllib.parse import unquote

from proofpages.adopt.jekyll import kramdown
from proofpages.adopt.jekyll.conversion import Conversion
from proofpages.adopt.jekyll.text import Text, unchecked_fence
from proofpages.findings import Fault, Place
from proofpages.html import without
from proofpages.posts.fences import fenced
from proofpages.run.outputs.cleaning import ESCAPE, settle

PICTURES = ("image/svg+xml", "image/png", "image/jpeg", "image/gif")
ATTACHMENT = re.compile(r"attachment:([^\n\"'()<>]+)")


def read(name: str, to: Conversion) -> Any:
    """The notebook, in the current format."""
    import nbformat

    site = to.links.site
    try:
        saved = site.data(name)
        module = nbformat.versions[saved["nbformat"]]
        notebook = module.to_notebook_json(saved, minor=saved.get("nbformat_minor", 0))
        return nbformat.convert(notebook, 4)
    except (KeyError, TypeError, AttributeError, ValueError, nbformat.ValidationError):
        place = Place(site.data_files[name])
        raise Fault.at(place, "this is not a notebook", "Save it again from Jupyter.") from None


def prose(notebook: Any, path: str) -> dict[int, Text]:
    """The Markdown cells, by their numbers."""
    return {
        number: Text.at(_with_attachments(cell), Place(path, 1, number))
        for number, cell in enumerate(notebook.cells, 1)
        if cell.cell_type == "markdown"
    }


def convert(notebook: Any, path: str, to: Conversion, *, lower: bool) -> str:
    language = (
        notebook.metadata.get("language_info", {}).get("name")
        or notebook.metadata.get("kernelspec", {}).get("language")
        or "python"
    )
    texts = prose(notebook, path)
    parts = []
    for number, cell in enumerate(notebook.cells, 1):
        if number in texts:
            parts.append(kramdown.convert(texts[number], to, lower=lower))
        elif cell.source.strip():
            kind = language if cell.cell_type == "code" else "text"
            parts.append(unchecked_fence(kind, cell.source.strip("\n")))
        outputs = [
            _output(output, Place(path, 1, number), to)
            for output in _joined(cell.get("outputs", []))
        ]
        if shown := "\n\n".join(filter(None, outputs)):
            parts.append(f'<div class="unchecked" markdown>\n\n{shown}\n\n</div>')
    return "\n\n".join(filter(None, parts))


def _with_attachments(cell: Any) -> str:
    def attach(found: re.Match[str]) -> str:
        bundle = cell.get("attachments", {}).get(unquote(found[1]), {})
        return next((_data_uri(mime, data) for mime, data in bundle.items()), found[0])

    return ATTACHMENT.sub(attach, cell.source.replace("\r\n", "\n"))


def _data_uri(mime: str, data: str) -> str:
    encoded = base64.b64encode(data.encode()).decode() if data.lstrip().startswith("<") else data
    return f"data:{mime};base64,{''.join(encoded.split())}"


def _joined(outputs: list[Any]) -> list[Any]:
    """Printed text is saved in whatever pieces it arrived in."""
    joined: list[Any] = []
    for output in outputs:
        if output.output_type == "stream" and joined and joined[-1].output_type == "stream":
            joined[-1].text += output.text
        else:
            joined.append(output)
    return joined


def _output(output: Any, place: Place, to: Conversion) -> str:
    if output.output_type == "stream":
        return _printed(output.text)
    if output.output_type == "error":
        return _printed("\n".join(output.traceback) or f"{output.ename}: {output.evalue}")
    data = output.get("data", {})
    plain = data.get("text/plain", "")
    for mime in PICTURES:
        if mime in data:
            link = to.link(_data_uri(mime, data[mime]), place)
            return f"![Saved output of cell {place.cell}]({link})"
    if "text/html" in data:
        # JupyterLab confines an output's styles to it. Here they would restyle the whole page.
        markup = without(data["text/html"], "style[scoped]")
        return kramdown.convert_html(Text.on_line(markup, place), to)
    for mime in ("text/markdown", "text/latex"):
        if mime in data:
            return kramdown.convert(Text.on_line(data[mime], place), to, lower=True)
    if other := sorted(set(data) - {"text/plain"}):
        to.report(
            place,
            f"a saved output of type {other[0]} is {'shown as text' if plain else 'left out'}",
            "To get it back, make this code a {python} cell in the new post.",
        )
    return _printed(plain)


def _printed(text: str) -> str:
    shown = ESCAPE.sub("", settle(text)).strip("\n")
    return fenced("text", shown) if shown.strip() else ""
