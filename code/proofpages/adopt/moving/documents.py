"""A post's file, edited in place: what is not changed stays as it was typed."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from proofpages.adopt.scaffold import to_yaml
from proofpages.findings import Place
from proofpages.posts.file_types import form_of
from proofpages.posts.frontmatter import BLOCK, read_yaml, split_front_matter
from proofpages.posts.notebooks import load_notebook

# A key at the margin, with the indented lines, list items and blank lines inside its value.
_SETTING = r"""(?m)^["']?{}["']?[ \t]*:.*\n(?:(?:[ \t]*\n|#.*\n)*(?:[ \t\]}}]|- ).*\n)*"""
_CODE = re.compile(r"(?m)^[ \t>]*(```|~~~)+ *(\{? *\.?i?py|\{(r|julia|bash)\b)")


class Document:
    """A notebook is its cells; any other file is one cell."""

    def __init__(self, name: str, text: str) -> None:
        self.is_yaml = name.endswith((".yml", ".yaml"))
        self.notebook: dict[str, Any] | None = None
        self.cells: list[dict[str, Any]] = [{"cell_type": "markdown", "source": text}]
        if form_of(name) == ".ipynb":
            self.notebook = load_notebook(text, name)
            self.cells = self.notebook["cells"]
        self.original, self.before = text, json.dumps(self.cells)

    def source(self, number: int) -> str:
        return "".join(self.cells[number].get("source") or "").replace("\r\n", "\n")

    def write(self, number: int, text: str) -> None:
        if text != self.source(number):
            self.cells[number]["source"] = text.splitlines(keepends=True) if self.notebook else text

    @property
    def text(self) -> str:
        """The file's content."""
        if json.dumps(self.cells) == self.before:
            return self.original
        if self.notebook:
            return json.dumps(self.notebook, indent=1, ensure_ascii=False) + "\n"
        return self.source(0)

    def prose(self) -> Iterator[tuple[int, int, str]]:
        """Yields each cell of Markdown: its number, where its text starts, and that text."""
        header = self._header()
        for number, cell in enumerate([] if self.is_yaml else self.cells):
            if cell["cell_type"] != "code":
                start = header[2] if header and header[0] == number else 0
                # Past the line that closes the front matter.
                start += 3 if start else 0
                yield number, start, self.source(number)[start:]

    def edit_prose(self, name: str, change: Callable[[str, Place], str]) -> None:
        """Pass each stretch of Markdown, with its place in the file `name`, through `change`."""
        for number, start, text in list(self.prose()):
            above = self.source(number)[:start]
            place = Place(name, above.count("\n") + 1, number + 1 if self.notebook else 0)
            self.write(number, above + change(text, place))

    def append(self, markdown: str) -> None:
        if self.notebook:
            self.insert(len(self.cells), "markdown", markdown)
        else:
            self.write(0, f"{self.source(0).rstrip()}\n\n{markdown}\n")

    def insert(self, number: int, kind: str, text: str) -> None:
        assert self.notebook
        cell: dict[str, Any] = {"cell_type": kind, "metadata": {}, "source": ""}
        if self.notebook.get("nbformat_minor", 0) >= 5:
            cell["id"] = f"added-{len(self.cells)}"
        self.cells.insert(number, cell)
        self.write(number, text)

    def _header(self) -> tuple[int, int, int] | None:
        """The cell that holds the front matter, and where its YAML starts and ends."""
        if self.is_yaml:
            return 0, 0, len(self.source(0))
        for number, cell in enumerate(self.cells):
            if cell["cell_type"] == "raw" or (cell["cell_type"] == "markdown" and number < 2):
                text = self.source(number)
                found = BLOCK.match(text)
                if found and split_front_matter(text, Place(""))[1] != text:
                    return number, *found.span(2)
        return None

    def lead_with_front_matter(self) -> None:
        """Quarto finds it in any raw cell, and we only in the first."""
        header = self._header()
        if header and header[0]:
            self.cells.insert(0, self.cells.pop(header[0]))

    @property
    def meta(self) -> dict[str, Any]:
        """The front matter, as far as it can be read."""
        if not (header := self._header()):
            return {}
        number, start, end = header
        text = re.sub(r"(?m)^---\s*\Z", "", self.source(number)[start:end])
        return read_yaml(text, Place(""), "front matter")[0]

    def set(self, key: str, value: Any) -> None:
        """Give the front matter this value, in the place of the old one. None removes the key."""
        if not self._header():
            if value is None:
                return
            block = f"---\n{to_yaml({key: value})}---"
            if self.notebook:
                self.insert(0, "raw", block)
            else:
                self.write(0, f"{block}\n\n{self.source(0)}")
            return
        self._replace(key, lambda old: "" if value is None else to_yaml({key: value}))

    def has_code(self) -> bool:
        """Whether it has cells or Python, by a glance that needs no reading of the whole."""
        sources = map(self.source, range(len(self.cells)))
        kinds = (cell["cell_type"] for cell in self.cells)
        pairs = zip(kinds, sources, strict=True)
        return any(text.strip() if kind == "code" else _CODE.search(text) for kind, text in pairs)

    def archive(self) -> None:
        """Say that nothing in it is to run."""
        options = self.meta.get("execute")
        self.set("execute", (options if isinstance(options, dict) else {}) | {"enabled": False})

    def disable(self, key: str) -> bool:
        """Make a comment of a key and its value, on the same lines. Returns whether it was set."""
        before = self.meta
        self._replace(key, lambda old: re.sub(r"(?m)^(?=.)", "# ", old))
        return self.meta != before

    def key_at(self, place: Place) -> str:
        """Returns the key of the front matter that this line belongs to, or ""."""
        header = self._header()
        if not header or header[0] != max(place.cell - 1, 0):
            return ""
        text = self.source(header[0])
        first, last = (text.count("\n", 0, at) for at in header[1:])
        if not first < place.line <= last + self.is_yaml:
            return ""
        above = "\n".join(text.split("\n")[first : place.line])
        return "".join(re.findall(r"""(?m)^["']?([\w-]+)["']?[ \t]*:""", above)[-1:])

    def _replace(self, key: str, change: Callable[[str], str]) -> None:
        if not (header := self._header()):
            return
        number, start, end = header
        text = self.source(number)
        yaml = text[start:end]
        yaml += "\n" if yaml and not yaml.endswith("\n") else ""
        old = re.search(_SETTING.format(re.escape(key)), yaml)
        first, last = old.span() if old else (len(yaml), len(yaml))
        yaml = yaml[:first] + change(yaml[first:last]) + yaml[last:]
        if not self.is_yaml and not re.search(r"(?m)^[^#\s]", yaml):
            yaml += "hide: []\n"  # Without any setting, it would be read as two rules.
        self.write(number, text[:start] + yaml + text[end:])
