"""The results in Quarto's `_freeze/`, as a notebook of saved outputs."""

import base64
import json
import mimetypes
import posixpath
import re
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from markdown_it.token import Token

from proofpages.posts.attributes import read_attributes
from proofpages.posts.blocks import parse_blocks
from proofpages.posts.inline import nested_tokens
from proofpages.posts.model import Cell
from proofpages.posts.post import Post
from proofpages.posts.sentences import read_address

Saved = dict[str, Any]

_VALUE = re.compile(r"`\{\w+\}\s+[^`]+`")
# What scripts in outputs expect in the page's head goes with each, if it is only a loader.
_LONGEST_HEAD = 20_000


@dataclass
class _Block:
    """A `:::` block or a fence."""

    opening: str
    is_fence: bool = False
    inside: list["_Block | str"] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "\n".join(each if isinstance(each, str) else each.typed for each in self.inside)

    @property
    def typed(self) -> str:
        return f"````{self.opening}\n{self.text}\n````" if self.is_fence else self.text

    def has(self, name: str) -> bool:
        return f".{name}" in re.split(r"[\s{}]", self.opening)

    def blocks(self) -> list["_Block"]:
        return [each for each in self.inside if isinstance(each, _Block)]


def _parse(markdown: str) -> _Block:
    """The fences and `:::` blocks, with the lines between them as they were written."""
    markdown = markdown.replace("\r\n", "\n")
    opened, lines, done = [_Block("")], markdown.split("\n"), 0
    for token in parse_blocks(markdown):
        if token.type not in ("fence", "colons") or not token.map:
            continue
        top, mark = opened[-1], lines[token.map[0]].strip()
        top.inside += lines[done : token.map[0]]
        done = token.map[1]
        if token.type == "fence":
            top.inside.append(_Block(token.info.strip(), True, [token.content.removesuffix("\n")]))
        elif mark.strip(":"):
            opened.append(_Block(mark))
            top.inside.append(opened[-1])
        elif len(opened) > 1:
            opened.pop()
    opened[-1].inside += lines[done:]
    return opened[0]


def _cells(block: _Block) -> list[_Block]:
    if block.has("cell") and not block.is_fence:
        return [] if block.has("markdown") else [block]
    return [cell for inner in block.blocks() for cell in _cells(inner)]


def _code(block: _Block) -> str:
    """A cell's code in a form to compare. knitr shows it in pieces, with outputs between them."""
    if not block.is_fence:
        return "".join(map(_code, block.blocks()))
    return _bare(block.text) if block.has("cell-code") else ""


def _bare(code: str) -> str:
    lines = (x for x in code.split("\n") if not re.match(r"\s*(```|# ?\|)", x))
    return "".join("".join(lines).split())


class Frozen:
    def __init__(self, folder: Path) -> None:
        """Raises ValueError if the results in this document's folder cannot be read."""
        self.folder = folder
        try:
            stored = json.loads((folder / "execute-results/html.json").read_bytes())
            result = stored["result"]
            self.markdown: str = result["markdown"]
            for mark, kept in dict(result.get("preserve") or {}).items():
                self.markdown = self.markdown.replace(mark, kept)
            self.head = "".join(dict(result.get("includes") or {}).get("include-in-header", []))
            self.cells = _cells(_parse(self.markdown))
        except (KeyError, TypeError, AttributeError) as error:
            raise ValueError(f"it has no {error}") from None

    def notebook(self, post: Post) -> tuple[bytes, list[Cell]]:
        """Returns the notebook, and the shown cells for which there is no result."""
        cells = [c for c in post.all(Cell) if c.code and not c.inline and c.options.include]
        matched = self._match(cells)
        saved = {cell: self._outputs(block) for cell, block in matched.items()}
        saved |= self._values(post)
        made: list[Saved] = [
            {"cell_type": "code", "execution_count": None, "metadata": {}, "source": cell.code}
            | {"outputs": saved.get(cell, [])}
            for cell in post.all(Cell)
            if cell in saved or not cell.inline
        ]
        notebook = {"cells": made, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
        wanted = (cell for cell in cells if cell.options.eval and cell.options.shows_output)
        text = json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"
        return text.encode(errors="replace"), [cell for cell in wanted if cell not in matched]

    def _match(self, cells: list[Cell]) -> dict[Cell, _Block]:
        """By their code. Hidden code is not in the results, so its place between others tells."""
        ours = [_bare(cell.code) for cell in cells]
        theirs = [_code(block) for block in self.cells]
        pairs: list[tuple[int, int]] = []
        for kind, a, b, c, d in SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes():
            hidden = [n for n in range(a, b) if not cells[n].options.echo]
            blank = [n for n in range(c, d) if not theirs[n]]
            if kind == "equal" or (b - a == d - c == len(blank)):
                pairs += zip(range(a, b), range(c, d), strict=True)
            elif len(hidden) == len(blank):
                pairs += zip(hidden, blank, strict=True)
        return {cells[one]: self.cells[other] for one, other in pairs}

    def _outputs(self, block: _Block) -> list[Saved]:
        outputs, loose = [], []
        for each in block.inside:
            if isinstance(each, str):
                loose.append(each)
                continue
            outputs += self._markdown("\n".join(loose))
            loose.clear()
            if not each.is_fence:
                outputs += self._output_block(each)
            elif each.opening == "{=html}":
                outputs.append(self._html(each.text))
            elif not each.has("cell-code") and not each.opening.startswith("{="):
                outputs.append(_display("text/plain", each.text))
        return outputs + self._markdown("\n".join(loose))

    def _output_block(self, block: _Block) -> list[Saved]:
        text = "\n".join(inner.text for inner in block.blocks()) or block.text.strip()
        for name in ("stdout", "stderr"):
            if block.has(f"cell-output-{name}"):
                return [{"output_type": "stream", "name": name, "text": text + "\n"}]
        if block.has("cell-output-error"):
            return [{"output_type": "error", "ename": "", "evalue": "", "traceback": [text]}]
        outputs = self._outputs(block)
        # The last paragraph of a numbered block is its caption, which the cell's options give.
        if re.search(r"#(fig|tbl)-", block.opening) and len(outputs) > 1:
            return outputs[:-1] if "text/markdown" in outputs[-1].get("data", {}) else outputs
        return outputs

    def _html(self, markup: str) -> Saved:
        needs_head = "<script" in markup and len(self.head) < _LONGEST_HEAD
        return _display("text/html", self.head + markup if needs_head else markup)

    def _markdown(self, text: str) -> list[Saved]:
        pictures = [token for _, _, token in nested_tokens(text) if token.type == "picture"]
        if plots := [picture for picture in pictures if "figure-" in picture.meta["target"]]:
            return list(map(self._picture, plots))
        text = re.sub(r"(?m)^(Table)?: .*\s*\Z", "", text).strip()
        if text.startswith("<"):
            return [self._html(text)]
        return [_display("text/markdown", text)] if text else []

    def _picture(self, picture: Token) -> Saved:
        folder, name = posixpath.split(unquote(read_address(picture.meta["target"])))
        path = self.folder / posixpath.basename(folder) / name
        kind = mimetypes.guess_type(name)[0] or ""
        is_inside = path.resolve().is_relative_to(self.folder.resolve())
        if not (is_inside and path.is_file() and kind.startswith("image/")):
            return _display("text/plain", f"[The picture {name} was not saved]")
        content = path.read_bytes()
        encoded = content if kind == "image/svg+xml" else base64.b64encode(content)
        asked = read_attributes(picture.meta["attributes"])[1].values
        sides = [side for side in ("width", "height") if asked.get(side, "").isdecimal()]
        sizes = {kind: {side: int(asked[side]) for side in sides}}
        return _display(kind, encoded.decode(errors="replace")) | {"metadata": sizes}

    def _values(self, post: Post) -> dict[Cell, list[Saved]]:
        """The results have the same lines, with each inline value filled in."""
        on_line: dict[int, list[Cell]] = {}
        for cell in post.all(Cell):
            if cell.inline and cell.place.path == post.name and not cell.place.cell:
                on_line.setdefault(cell.place.line, []).append(cell)
        typed, values, start = post.text.split("\n"), {}, 0
        for number, cells in on_line.items():
            around = _VALUE.split(typed[number - 1].strip())
            if len(around) != len(cells) + 1 or not re.search(r"\w", "".join(around)):
                continue
            line = re.compile(rf"(?m)^ *{'(.{0,200}?)'.join(map(re.escape, around))} *$")
            if found := line.search(self.markdown, start):
                start = found.end()
                for cell, value in zip(cells, found.groups(), strict=True):
                    values[cell] = [_display("text/plain", re.sub(r"\\(\W)", r"\1", value))]
        return values


def _display(kind: str, content: str) -> Saved:
    return {"output_type": "display_data", "data": {kind: content}, "metadata": {}}
