"""Python that is typed into a post must be a true copy of the project's code."""

import ast
import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from proofpages.drift.diff import diff
from proofpages.findings import Fault, Place
from proofpages.posts.cells import SNIPPET, snippet_targets
from proofpages.posts.file_types import form_of
from proofpages.posts.listings import (
    Source,
    excerpt,
    module_name,
    read_module,
    read_snippet,
    snippet_path,
)
from proofpages.posts.model import Fence, Raw, Text, walk
from proofpages.posts.post import Post
from proofpages.posts.prose import read_prose
from proofpages.posts.sentences import Dialect
from proofpages.project import Project
from proofpages.run.inputs.files import Files
from proofpages.syntax import Definition, first_line, outline, statements

PYTHON = ("python", "python3", "py", "py3", "pycon", "ipython", "ipython3", "numpy")
_OR_MARK = "If it is only an illustration, open the fence with ```{.python .unchecked}"


@dataclass
class _Statement:
    path: Path
    node: ast.stmt
    siblings: list[ast.stmt]
    at: int
    name: str  # dotted, for a definition that a listing could name


def python_fences(project: Project, post: Post) -> Iterator[Fence]:
    """The post's own, and those of the Markdown files that it includes."""
    fences = post.all(Fence)
    prose = "\n".join(part.text for part in post.parts if isinstance(part, Text | Raw))
    waiting, seen = snippet_targets(prose), set()
    while waiting:
        target = waiting.pop()
        if target not in seen and form_of(snippet_path(project, target)) == ".md":
            seen.add(target)
            text = read_snippet(project, target, post.place).text
            pieces = read_prose(text, Place(target.split(":")[0]), Dialect(None))
            fences += [part for part in walk(pieces) if isinstance(part, Fence)]
            waiting += snippet_targets(text)
    return (f for f in fences if f.language in PYTHON and not f.unchecked and f.code.strip())


class Originals:
    """Every statement of the project's code and tests, found by its syntax."""

    def __init__(self, files: Files) -> None:
        self.files, self.project = files, files.project

    @cached_property
    def _all(self) -> list[_Statement]:
        found: list[_Statement] = []

        def collect(node: ast.AST, path: Path, name: str) -> None:
            for part in ("body", "orelse", "finalbody", "handlers", "cases"):
                block = getattr(node, part, None)
                for at, child in enumerate(block if isinstance(block, list) else []):
                    listable = name and isinstance(child, Definition)
                    dotted = f"{name}.{child.name}" if listable else ""
                    if isinstance(child, ast.stmt):
                        found.append(_Statement(path, child, block or [], at, dotted))
                    collect(child, path, dotted if isinstance(child, ast.ClassDef) else "")

        for path in map(Path, self.files.walk(self.project.code)):
            if path.suffix == ".py":
                with suppress(Fault):  # A listing or a test will say so, if it matters.
                    collect(
                        read_module(self.project, path)[1], path, module_name(self.project, path)
                    )
        return found

    @cached_property
    def _by_syntax(self) -> dict[str, list[_Statement]]:
        index = defaultdict(list)
        for statement in self._all:
            index[outline(statement.node)].append(statement)
        return index

    def sources(self, fence: Fence) -> list[list[Source]]:
        """For each stretch of the fence, where it stands in the project. Raises if nowhere."""
        code = SNIPPET.sub(lambda match: self._included(match, fence), fence.code)
        body = statements(code)
        if body is None:
            raise self._unverified(fence, "this Python is not checked, and does not parse")
        keys, sources, at = [outline(node) for node in body], [], 0
        while at < len(body):
            # Imports and definitions may be picked out; other statements come as they stand.
            end = at + 1
            while end < len(body) and not any(map(_stands_alone, body[at : end + 1])):
                end += 1
            matches = (s for s in self._by_syntax.get(keys[at], ()) if _continues(s, keys[at:end]))
            sources.append([self._source(match, end - at) for match in matches])
            if not sources[-1]:
                raise self._diverged(fence, code, body[at])
            at = end
        return sources

    def _included(self, match: re.Match[str], fence: Fence) -> str:
        texts = (read_snippet(self.project, t, fence.place).text for t in snippet_targets(match[0]))
        return textwrap.indent("\n".join(texts), " " * (len(match[0]) - len(match[0].lstrip())))

    def _source(self, start: _Statement, count: int) -> Source:
        last = start.siblings[start.at + count - 1].end_lineno or 0
        lines, _ = read_module(self.project, start.path)
        return excerpt(start.path, lines, range(first_line(start.node), last + 1))

    def _diverged(self, fence: Fence, code: str, node: ast.stmt) -> Fault:
        name = f".{node.name}" if isinstance(node, Definition) else None
        typed = textwrap.dedent("\n".join(code.split("\n")[first_line(node) - 1 : node.end_lineno]))
        namesakes = [s for s in self._all if name and s.name.endswith(name)]
        if not namesakes:
            return self._unverified(fence, "this Python is not a copy of any tested code")
        diffs = {s.name: diff(typed, self._source(s, 1).text) for s in namesakes}
        closest = min(diffs, key=lambda dotted: len(diffs[dotted]))
        remedy = f"List the real code instead: ```{{source}} {closest}\n{_OR_MARK}"
        return Fault.at(
            fence.place, f"this copy has diverged from {closest}", remedy, diffs[closest]
        )

    def _unverified(self, fence: Fence, problem: str) -> Fault:
        remedy = "Run it as a ```{python} cell, or list project code with ```{source} dotted.name"
        return Fault.at(fence.place, problem, f"{remedy}\n{_OR_MARK}")


def _stands_alone(node: ast.stmt) -> bool:
    return isinstance(node, Definition | ast.Import | ast.ImportFrom)


def _continues(start: _Statement, keys: list[str]) -> bool:
    return [outline(node) for node in start.siblings[start.at : start.at + len(keys)]] == keys
