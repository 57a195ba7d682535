"""A blog inside a project that has files of its own: what is there, and which names are free."""

import ast
import re
import tomllib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from proofpages.disk import read_text
from proofpages.findings import Fault, Place
from proofpages.posts.conditions import look_up
from proofpages.syntax import parse

_MARKS = ("pyproject.toml", "setup.py", ".git")
_NO_PACKAGES = ("tests", "test", "docs", "examples", "scripts")
_FOR_TESTS = ("test", "tests", "testing", "dev")
# With any of these, a test that calls a function may still miss some of its lines.
_FORKS = (ast.If, ast.Try, ast.Match, ast.While, ast.For, ast.FunctionDef)


def is_project(folder: Path) -> bool:
    """Whether the folder holds a Python project, or a repository with anything in it."""
    has_files = folder.is_dir() and any(path.name != ".git" for path in folder.iterdir())
    return has_files and any((folder / name).exists() for name in _MARKS)


@dataclass
class Existing:
    root: Path

    def free(self, *names: str) -> str:
        """Returns the first of these names that is not taken, or else the last."""
        taken = (self.root / name for name in names)
        free = (path for path in taken if not path.exists() and not path.is_symlink())
        return next(free, self.root / names[-1]).relative_to(self.root).as_posix()

    @cached_property
    def settings(self) -> dict[str, Any]:
        path = self.root / "pyproject.toml"
        try:
            return tomllib.loads(read_text(path, str(path))) if path.is_file() else {}
        except tomllib.TOMLDecodeError as error:
            line = re.search(r"at line (\d+)", str(error))
            place = Place(path.as_posix(), int(line[1]) if line else 1)
            raise Fault.at(place, f"this is not valid TOML: {error}", "Mend it first.") from None

    def setting(self, dotted: str) -> Any:
        """Returns a value of pyproject.toml, or None."""
        return look_up(self.settings, dotted)

    @property
    def uses_uv(self) -> bool:
        has_files = any((self.root / name).exists() for name in ("uv.lock", "uv.toml"))
        builds = self.setting("build-system.build-backend") == "uv_build"
        return bool(self.settings) and (has_files or builds or self.setting("tool.uv") is not None)

    @cached_property
    def code(self) -> str:
        """The folder to import from, or "" if the project has no Python package."""
        if any((self.root / "src").glob("**/*.py")):
            return "src"
        return "." if self._packages(self.root) else ""

    def _packages(self, folder: Path) -> list[Path]:
        found = (path.parent for path in sorted(folder.glob("*/__init__.py")))
        return [path for path in found if path.name not in _NO_PACKAGES]

    @cached_property
    def tests(self) -> str:
        named = self.setting("tool.pytest.ini_options.testpaths")
        named = named or self.setting("tool.pytest.testpaths") or []
        names = [*(named.split() if isinstance(named, str) else named), "tests", "test"]
        return next((name for name in names if (self.root / name).is_dir()), "tests")

    @property
    def test_extras(self) -> list[str]:
        """The optional dependencies that the tests are likely to need."""
        extras = self.setting("project.optional-dependencies") or {}
        return [name for name in _FOR_TESTS if name in extras]

    def requirements(self) -> list[str]:
        """Returns the lines with which pip installs the project, and what its tests need."""
        lines = ["-r requirements.txt"] if (self.root / "requirements.txt").is_file() else []
        is_package = self.setting("project") or self.setting("build-system")
        if is_package or (self.root / "setup.py").is_file():
            extras = ",".join(self.test_extras)
            lines.append(f"-e .[{extras}]" if extras else "-e .")
        for name in _FOR_TESTS:
            group = self.setting(f"dependency-groups.{name}") or []
            lines += [line for line in group if isinstance(line, str)]
        return list(dict.fromkeys(lines))

    @property
    def branch(self) -> str:
        """The branch to publish from."""
        git = self.root / ".git"
        if (origin := git / "refs/remotes/origin/HEAD").is_file():
            named = re.search(r"origin/([\w./-]+)", origin.read_text("utf-8"))
            return named[1] if named else "main"
        head = git / "HEAD"
        return "master" if head.is_file() and "heads/master" in head.read_text("utf-8") else "main"

    def tested_function(self) -> str:
        """Returns the dotted name of the function that the tests likeliest run whole, or ""."""
        paths = (self.root / self.tests).rglob("*.py")
        texts = (path.read_text("utf-8", "replace") for path in paths)
        called = {name for text in texts for name in re.findall(r"\b(\w+)\(", text)}
        candidates = []
        for module, tree in self._modules():
            for node in tree.body:
                if isinstance(node, ast.FunctionDef) and node.name in called:
                    forks = sum(isinstance(inner, _FORKS) for inner in ast.walk(node))
                    candidates.append((node.name[0] == "_", forks, f"{module}.{node.name}"))
        return min(candidates)[2] if candidates else ""

    def _modules(self) -> list[tuple[str, ast.Module]]:
        top, modules = self.root / self.code, []
        for folder in [top] if self.code == "src" else self._packages(top):
            for path in sorted(folder.rglob("*.py")):
                words = path.relative_to(top).with_suffix("").parts
                if all(map(str.isidentifier, words)) and words[-1] != "__main__":
                    try:
                        tree = parse(path.read_text("utf-8-sig", "replace"))
                    except (SyntaxError, ValueError):
                        continue
                    modules.append((".".join(words).removesuffix(".__init__"), tree))
        return modules
