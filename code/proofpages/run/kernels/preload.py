"""What a post will import, read from its code, so that a kernel can have it ready."""

import ast
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from proofpages.posts.post import Post
from proofpages.project import Project
from proofpages.run.kernels.imports import HEAVY
from proofpages.syntax import statements

# (module, None) imports; (variable, value) sets.
Step = tuple[str, str | None]

# Code like this could tell that a package was imported before it asked.
_TELLS = re.compile(r"sys\.modules|%(set_)?env\b|load_dotenv|putenv|environ\.(update|pop|clear)")
_SETS = re.compile(r"environ\[[^\]\n]*\]\s*=(?!=)|environ\.setdefault\(")
_TODAY = re.compile(r"""["'](today|now)["']""")
# What may be a path, inside a command or a query.
WORD = re.compile(r"[\w./~+-]+")
_LONGEST_SCRIPT = 100_000
_MAGIC = re.compile(r"(?m)^(\s*)(?:[\w, ]+=\s*)?[%!].*$")


@dataclass
class Forecast:
    steps: list[Step] = field(default_factory=list)
    imports: set[str] = field(default_factory=set)
    modules: dict[Path, bytes] = field(default_factory=dict)
    strings: set[str] = field(default_factory=set)
    # A cell holds "today" or "now" as a string.
    asks_for_today: bool = False


def forecast(project: Project, post: Post) -> Forecast:
    reader = _Reader([project.code, post.path.parent])
    for cell in post.cells:
        reader.read(cell.code, "")
    seen = reader.seen
    seen.asks_for_today = any(_TODAY.search(cell.code) for cell in post.cells)
    if reader.unsafe or (post.path.parent / "matplotlibrc").exists():
        seen.steps = []
    ordered: list[Step] = []
    waiting: set[str] = set()
    for name, value in [*seen.steps, ("", "")]:
        if value is None:
            waiting.add(name)
        else:  # Imports may change places, but not across a setting.
            ordered += [(m, None) for m in HEAVY if m in waiting and (m, None) not in ordered]
            ordered.append((name, value))
    seen.steps = ordered[:-1] if waiting else []
    return seen


def follow(project: Project, post: Post) -> tuple[set[Path], set[str]]:
    """The project's code that a post's commands may run, and the words of both."""
    folders = [project.code, post.path.parent]
    reader, scripts = _Reader(folders), set[Path]()
    waiting = [word for cell in post.cells for word in WORD.findall(cell.code)]
    words = set(waiting)
    while waiting:
        word = waiting.pop()
        reader.read(f"import {word}.__main__", "")  # as in `python -m fit`
        for folder in (*folders, project.root):
            path = Path(os.path.normpath(folder / word))
            if path not in scripts and _is_script(path):
                scripts.add(path)
                text = path.read_text("utf-8", "replace")
                reader.read(text if path.suffix == ".py" else "", "")
                waiting += set(WORD.findall(text)) - words
                words.update(waiting)
    return scripts | reader.seen.modules.keys(), words | reader.seen.strings


def _is_script(path: Path) -> bool:
    if not os.path.isfile(path) or path.stat().st_size > _LONGEST_SCRIPT:
        return False
    return path.suffix in (".py", ".sh", ".bash") or path.read_bytes().startswith(b"#!")


class _Reader:
    def __init__(self, folders: list[Path]) -> None:
        self.folders, self.seen, self.unsafe = folders, Forecast(), False

    def read(self, code: str, package: str, certain: bool = True) -> None:
        body = statements(code) or statements(_MAGIC.sub(r"\1pass", code)) or []
        settings = 0
        for statement in body:
            if certain and (setting := _setting(statement)):
                self.seen.steps.append(setting)
                settings += 1
            for node in ast.walk(statement):
                if isinstance(node, ast.Constant) and isinstance(node.value, str):
                    self.seen.strings.add(node.value)
                for name in _imported(node, package):
                    self._follow(name, certain and node is statement)
        self.unsafe |= bool(_TELLS.search(code)) or len(_SETS.findall(code)) > settings

    def _follow(self, name: str, certain: bool) -> None:
        words = name.split(".")
        self.seen.imports.add(words[0])
        own = False
        for count in range(1, len(words) + 1):
            if words[0] != "proofpages" and (path := self._find(words[:count])):
                own = True
                if path not in self.seen.modules:
                    self.seen.modules[path] = source = path.read_bytes()
                    package = words[: count if path.stem == "__init__" else count - 1]
                    self.read(source.decode("utf-8-sig", "replace"), ".".join(package), certain)
            elif certain and not own and (module := ".".join(words[:count])) in HEAVY:
                self.seen.steps.append((module, None))

    def _find(self, words: list[str]) -> Path | None:
        bases = [folder.joinpath(*words) for folder in self.folders]
        paths = (p for b in bases for p in (b / "__init__.py", b.parent / f"{b.name}.py"))
        return next((path for path in paths if os.path.isfile(path)), None)


def _imported(node: ast.AST, package: str) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if not isinstance(node, ast.ImportFrom):
        return []
    above = package.split(".")[: 1 - node.level or None] if node.level else []
    return [".".join(filter(None, [*above, node.module, alias.name])) for alias in node.names]


def _setting(statement: ast.stmt) -> Step | None:
    match statement:
        case ast.Assign(
            [ast.Subscript(ast.Attribute(_, "environ"), ast.Constant(str(name)))],
            ast.Constant(str(value)),
        ):
            return name, value
        case ast.Expr(
            ast.Call(
                ast.Attribute(ast.Attribute(_, "environ"), "setdefault"),
                [ast.Constant(str(name)), ast.Constant(str(value))],
            )
        ):
            return name, os.environ.get(name, value)
    return None
