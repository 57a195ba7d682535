"""Text on its way from the old site to the new one."""

import re
from bisect import bisect_right
from dataclasses import dataclass, field, replace
from functools import cached_property

from proofpages.findings import Place
from proofpages.posts.fences import fenced

# Stands for a {% highlight %} block until the Markdown around it has been read.
HELD = re.compile("\ue000(\\d+)\ue001")
MARGIN = re.compile(r"(?:[ \t>]|(?:[-+*]|\d+\.)[ \t])*")


@dataclass
class Text:
    """Kramdown or HTML, with the old file's line number for each of its lines."""

    content: str
    origin: Place
    lines: list[int]
    held: list[tuple[str, str]] = field(default_factory=list)

    @classmethod
    def at(cls, content: str, place: Place, held: list[tuple[str, str]] | None = None) -> "Text":
        lines = list(range(place.line, place.line + content.count("\n") + 1))
        return cls(content, place, lines, held or [])

    @classmethod
    def on_line(cls, content: str, place: Place) -> "Text":
        """Returns text whose own lines are none of the file's, such as a saved output."""
        return cls(content, place, [place.line] * (content.count("\n") + 1))

    @cached_property
    def starts(self) -> list[int]:
        """The offset of each line, and of the end."""
        breaks = (found.end() for found in re.finditer("\n", self.content))
        return [0, *breaks, len(self.content)]

    def line(self, offset: int) -> int:
        return min(bisect_right(self.starts, offset), len(self.lines)) - 1

    def place(self, offset: int) -> Place:
        return replace(self.origin, line=self.lines[self.line(offset)])

    def around(self, start: int, end: int) -> tuple[str, str]:
        """The rest of the line before `start`, and of the line after `end`."""
        line_start, line_end = self.starts[self.line(start)], self.starts[self.line(end) + 1]
        return self.content[line_start:start], self.content[end:line_end].rstrip("\n")

    def margin(self, offset: int) -> str:
        """What a new line needs, to stay in the list or quotation that `offset` is in."""
        found = MARGIN.match(self.content, self.starts[self.line(offset)], offset)
        return re.sub(r"[^>\s]", " ", found[0]) if found else ""

    def released(self, text: str) -> str:
        """For the inside of code and comments, where a block cannot begin."""
        return HELD.sub(lambda found: self.held[int(found[1])][1], text)

    def part(self, start: int, end: int) -> "Text":
        lines = self.lines[self.line(start) : self.line(end) + 1]
        return Text(self.content[start:end], self.origin, lines, self.held)


def hold(held: list[tuple[str, str]], language: str, code: str) -> str:
    held.append((language, code))
    return f"\ue000{len(held) - 1}\ue001"


def unchecked_fence(language: str, code: str) -> str:
    """Old code, shown with a label and never run, whatever its fence said."""
    name = re.search(r"[A-Za-z][\w+#-]*", language)
    return fenced(f"{{.{name[0].lower() if name else 'text'} .unchecked}}", code)
