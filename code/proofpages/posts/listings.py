"""Finding listed code in the project, without importing it."""

import ast
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from proofpages.disk import read_text
from proofpages.findings import Fault, Place, nearest
from proofpages.posts.model import Listing
from proofpages.project import Project
from proofpages.syntax import Definition, first_line, parse

_SECTION = re.compile(r"-+8<-+\s+\[\s*(start|end)\s*:\s*([\w-]+)\s*\]")


@dataclass(frozen=True)
class Source:
    path: Path
    lines: tuple[int, ...]
    text: str


_parse = lru_cache(maxsize=256)(parse)


def read_module(project: Project, path: Path) -> tuple[list[str], ast.Module]:
    text = read_text(path, project.name(path))
    try:
        return text.split("\n"), _parse(text)
    except SyntaxError as error:
        place = Place(project.name(path), error.lineno or 1)
        raise Fault.at(
            place, f"this is not valid Python: {error.msg}", "Correct the syntax at this line."
        ) from None


def excerpt(path: Path, lines: list[str], numbers: range | list[int]) -> Source:
    kept = [n for n in numbers if not _SECTION.search(lines[n - 1])]
    text = textwrap.dedent("\n".join(lines[n - 1] for n in kept)).strip("\n")
    return Source(path, tuple(kept), text)


def resolve(project: Project, listing: Listing) -> Source:
    if listing.snippet:
        return read_snippet(project, listing.target, listing.place)
    return _find(project, listing.target.replace(":", ".").split("."), listing)


def _find(project: Project, words: list[str], listing: Listing, hops: int = 0) -> Source:
    for count in range(len(words), 0, -1):
        base = project.code.joinpath(*words[:count])
        for path in (base / "__init__.py", base.parent / f"{base.name}.py"):
            if all(map(str.isidentifier, words)) and path.is_file():
                return _member(project, path, words[count:], listing, hops)
    modules = [module_name(project, path) for path in project.code.rglob("*.py")]
    hints = (nearest(".".join(words[:n]), modules) for n in (len(words) - 1, len(words)))
    raise Fault.at(
        listing.place,
        f"unknown listing `{listing.target}`: no such module in {project.name(project.code)}/",
        f"{next(filter(None, hints), '')}Give a dotted name, such as package.module.function.",
    )


def module_name(project: Project, path: Path) -> str:
    words = path.relative_to(project.code).with_suffix("").parts
    return ".".join(words).removesuffix(".__init__")


def _bindings(body: list[ast.stmt]) -> Iterator[tuple[str, ast.stmt]]:
    for node in body:
        if isinstance(node, Definition):
            yield node.name, node
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            yield from ((t.id, node) for t in targets if isinstance(t, ast.Name))
        elif isinstance(node, ast.ImportFrom):
            yield from ((alias.asname or alias.name, node) for alias in node.names)
        elif isinstance(node, ast.If | ast.Try):
            yield from _bindings(node.body + node.orelse)


def _member(project: Project, path: Path, words: list[str], listing: Listing, hops: int) -> Source:
    lines, tree = read_module(project, path)
    body, numbers = tree.body, range(1, len(lines) + 1)
    for at, word in enumerate(words):
        found = [node for name, node in _bindings(body) if name == word]
        if not found or hops > 20:
            names = [name for name, node in _bindings(body) if isinstance(node, Definition)]
            raise Fault.at(
                listing.place,
                f"unknown listing `{listing.target}`: {project.name(path)} has no `{word}`",
                nearest(word, names).strip() or f"List one of: {', '.join(names) or 'the module'}.",
            )
        node = found[-1]
        if isinstance(node, ast.ImportFrom):
            package = path.relative_to(project.code).parts[: -node.level] if node.level else ()
            name = next(a.name for a in node.names if (a.asname or a.name) == word)
            origin = [*package, *filter(None, (node.module or "").split(".")), name]
            return _find(project, origin + words[at + 1 :], listing, hops + 1)
        # A property's getter and setter, or a function's overloads, are one definition.
        together = found if getattr(node, "decorator_list", None) else [node]
        start = first_line(together[0] if _adjacent(together, body) else node)
        body, numbers = getattr(node, "body", []), range(start, (node.end_lineno or start) + 1)
    return excerpt(path, lines, numbers)


def _adjacent(nodes: list[ast.stmt], body: list[ast.stmt]) -> bool:
    return nodes[0] in body and body[body.index(nodes[0]) :][: len(nodes)] == nodes


def snippet_path(project: Project, target: str) -> Path:
    """The file that a snippet names, or where it was expected."""
    paths = [(base / target.split(":")[0]).resolve() for base in project.snippet_bases]
    return next((path for path in paths if path.is_file()), paths[0])


def is_project_code(project: Project, target: str) -> bool:
    path = snippet_path(project, target)
    return path.is_relative_to(project.code) or (path.suffix == ".py" and not path.is_file())


def read_snippet(project: Project, target: str, place: Place) -> Source:
    path, selector = snippet_path(project, target), target.partition(":")[2]
    if not path.is_file():
        remedy = "Correct the path, or list the code by name with a {source} fence."
        raise Fault.at(place, f"the snippet's file {project.name(path)} does not exist", remedy)
    lines = read_text(path, project.name(path)).rstrip("\n").split("\n")
    numbers: list[int] = []
    if re.fullmatch(r"[\d:,-]*", selector):
        for span in selector.split(","):
            ends = [int(n) if n.strip("-") else 0 for n in (*span.split(":"), "")[:2]]
            first, last = (n + len(lines) + 1 if n < 0 else n for n in ends)
            numbers += range(max(first, 1), min(last or len(lines), len(lines)) + 1)
    else:
        marks = {m.groups(): n for n, x in enumerate(lines, 1) if (m := _SECTION.search(x))}
        if ("start", selector) in marks:
            numbers += range(marks["start", selector], marks.get(("end", selector), len(lines) + 1))
    if not numbers:
        remedy = "Restore it, or list the code by name with a {source} fence."
        raise Fault.at(place, f"{project.name(path)} has no section or lines `{selector}`", remedy)
    return excerpt(path, lines, numbers)
