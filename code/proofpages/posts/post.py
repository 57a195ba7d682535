"""A post as a whole: its file, its front matter and its tree of parts."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from proofpages.findings import Fault, Finding, Place
from proofpages.posts.file_types import form_of
from proofpages.posts.frontmatter import FrontMatter
from proofpages.posts.model import Cell, Container, Link, Listing, Part, Raw, links_in, walk

P = TypeVar("P", bound=Part)


@dataclass(eq=False)
class Post:
    """A blog post, or any other page of the site."""

    path: Path
    name: str  # from the project's root
    uri: str  # from the docs folder
    text: str  # the file's, followed by that of each other file that it was read from
    front: FrontMatter
    pieces: list[Part]  # the blocks at the top of the tree
    in_blog: bool
    kernel: str = ""
    # A page that asks nothing of us. What is amiss on it may be just as its author meant.
    ordinary: bool = False
    # The source's cells, each with its place; for a Markdown file, its whole text.
    chunks: list[tuple[str, Place]] = field(default_factory=list)
    # Pasted pictures, by their path from the docs folder.
    attachments: dict[str, bytes] = field(default_factory=dict)
    # Includes, settings and variables by name, each with its digest, or "" if it was not there.
    other_files: dict[str, str] = field(default_factory=dict)
    # Its date is `today`, `now` or `last-modified`, so reading it again may give another.
    follows_clock: bool = False
    # No front matter of its own or of its folders gives a date, right or wrong.
    undated: bool = False
    # What it asks for in Quarto's words that has no effect here.
    notices: list[Finding] = field(default_factory=list)

    @property
    def form(self) -> str:
        return form_of(self.uri)

    @property
    def meta(self) -> dict[str, Any]:
        return self.front.values

    @property
    def place(self) -> Place:
        return Place(self.name)

    @property
    def draft(self) -> bool:
        return self.meta.get("draft") is True

    @property
    def created(self) -> str:
        """Its date in ISO's form, or ""."""
        given = self.meta.get("date")
        return str((given.get("created") if isinstance(given, dict) else given) or "")

    @property
    def archived(self) -> bool:
        """Whether nothing in it runs, and it shows the outputs that were saved with it."""
        execute = self.meta.get("execute")
        return isinstance(execute, dict) and execute.get("enabled") is False

    @property
    def frozen(self) -> bool:
        execute = self.meta.get("execute")
        inherited = isinstance(execute, dict) and execute.get("freeze")
        return True in (self.meta.get("freeze"), inherited)

    @cached_property
    def parts(self) -> list[Part]:
        return walk(self.pieces)

    def all(self, kind: type[P]) -> list[P]:
        return [part for part in self.parts if isinstance(part, kind)]

    @cached_property
    def links(self) -> list[Link]:
        """Every link and picture, of Markdown or raw HTML, with its address as typed."""
        return links_in(self.parts)

    @cached_property
    def link_names(self) -> set[str]:
        """The name in each `[name]: address`."""
        definitions = (link.inner[0] for link in self.all(Link) if link.is_definition)
        return {name.text for name in definitions if isinstance(name, Raw)}

    @cached_property
    def footnotes(self) -> list[str]:
        """The name in each `[^name]: words`, in order."""
        return [each.footnote for each in self.all(Container) if each.footnote]

    @cached_property
    def cells(self) -> list[Cell]:
        """The cells and inline values that run, in order."""
        if self.archived:
            return []
        return [cell for cell in self.all(Cell) if cell.options.eval and cell.code]

    @property
    def language(self) -> str:
        return self.cells[0].language if self.cells else "python"

    @property
    def needs_record(self) -> bool:
        return bool(self.cells or self.all(Listing))


class Unreadable(Fault):
    """The faults of a post, with as much of it as was read, so that further checks can go on."""

    post: Post
