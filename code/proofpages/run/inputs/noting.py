"""From what a run was seen to do, to its inputs."""

import glob
import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from importlib.util import source_from_cache
from pathlib import Path

from proofpages.posts.post import Post
from proofpages.run.inputs import guesses
from proofpages.run.inputs.callers import OTHER_PACKAGES
from proofpages.run.inputs.files import Files, touched
from proofpages.run.inputs.journal import DATE, NETWORK, PROGRAM, Act, Seen
from proofpages.run.inputs.kinds import Input, Kind, declared
from proofpages.run.inputs.packages import providers
from proofpages.run.inputs.present import AMBIENT, FRAMEWORKS, SIDE_FILES, Present
from proofpages.run.kernels.preload import Forecast
from proofpages.run.model import Run

# No present value equals this, so the post runs again.
UNSETTLED = "changed during the run"
# A file's time comes from a coarser clock, and may lie this many nanoseconds in the past.
_TICK = 20_000_000
_DATABASES = (".db", ".sqlite", ".sqlite3", ".duckdb", ".ddb", ".gpkg")
_WRITES_SQL = re.compile(r"(?i)create|insert|update|delete|replace|drop|commit|to_sql|write|save")
_SCRIPTS = (".sh", ".bash", ".zsh", ".r", ".jl", ".m", ".pl", ".awk")


def note_inputs(
    run: Run, post: Post, code: Forecast, seen: Seen, files: Files, started: int
) -> None:
    """Fill in what a run used. It `started` at that time, in nanoseconds."""
    usage = _Usage(post, code, seen, Present(files), started)
    files.note_written(usage.written, post.name)
    inputs = {
        *usage.packages(),
        *usage.variables(),
        *usage.unseen(),
        *usage.python_reads(),
        *usage.native_reads(),
        *usage.native_listings(),
        *usage.guessed,
        *usage.writes(),
        *(Input(Kind.KEPT, name) for name in seen[Act.KEPT]),
        *declared(post),
    }
    for each in sorted(inputs, key=str):
        run.inputs[each] = UNSETTLED if usage.moved(each) else each.value(usage.present, post)
    run.uses = usage.own_packages()
    if seen[Act.KEPT] and not run.failure:
        from proofpages.run.kept.shelf import misuse

        run.failure = misuse(files.project, post, run)
    run.created = sorted(seen[Act.CREATED])


class _Usage:
    """One run's journal, read one subject at a time."""

    def __init__(
        self, post: Post, code: Forecast, seen: Seen, present: Present, started: int
    ) -> None:
        self.post, self.code, self.seen, self.started = post, code, seen, started
        self.present, self.project = present, present.project
        self.guessed: list[Input] = []
        if not seen[Act.TRACED]:
            self.guessed = guesses.complete(seen, post, code, present, started)
        self.imports = sorted(code.imports - sys.stdlib_module_names - {""})
        self.frameworks = [name for name in FRAMEWORKS if name in seen[Act.LOADED]]
        self.providers = providers(present.packages)
        # Opening a file for writing, as SQLite always does, need not change it.
        self.created = {path for path in seen[Act.WROTE] if touched(path, started - _TICK)}
        self.written = {p for p in self.created if os.path.isfile(p) and not _is_by_product(p)}
        self.scratch = {path for path in seen[Act.WROTE] if not os.path.exists(path)}

    def packages(self) -> Iterator[Input]:
        yield Input(Kind.PYTHON)
        yield from self._at(Kind.IMPORT, (self.post.path.parent / name for name in self.imports))
        yield from self._at(Kind.IMPORT, self.seen[Act.MISSED_MODULE])
        for name in self.seen[Act.LOADED] - sys.stdlib_module_names:
            # Private names are start-up hooks, such as setuptools', or come with a public one.
            if not name.startswith("_"):
                yield from (Input(Kind.PACKAGE, each) for each in self.providers.get(name, ()))
            if name not in self.providers:
                yield from self._at(Kind.MODULE, _loose_modules(name))

    def own_packages(self) -> list[str]:
        """Those that its own code imports. Keras is named with the framework that did the work."""
        names = self.seen[Act.LOADED] & {*self.imports, *self.frameworks}
        return sorted({package for name in names for package in self.providers.get(name, ())})

    def variables(self) -> Iterator[Input]:
        names = {
            name for name in self.seen[Act.LIBRARY_READ_VARIABLE] if not AMBIENT.fullmatch(name)
        }
        for name in names | self.seen[Act.READ_VARIABLE]:
            yield Input(Kind.VARIABLE, name)
        if self.seen[Act.READ_ENVIRONMENT]:
            yield Input(Kind.ENVIRONMENT)
        prefixes = {name.upper() for name in self.imports}
        prefixes.update(*(FRAMEWORKS[name] for name in self.frameworks))
        yield Input(Kind.SETTINGS, " ".join(sorted(prefixes)))

    def unseen(self) -> Iterator[Input]:
        used = set(self.seen[Act.USED_UNSEEN])
        # The tracer cannot tell these from what a package does as it is imported. The probe can.
        for unseen, act in ((PROGRAM, Act.EXECUTED), (NETWORK, Act.CONNECTED)):
            if self.seen[act] and unseen not in self.seen[Act.IGNORED]:
                used.add(unseen)
        # NumPy and pandas take these words for a date, and ask the system directly.
        if "numpy" in self.seen[Act.LOADED] and self.code.asks_for_today:
            used.add(DATE)
        return (Input(Kind.UNSEEN, each) for each in used)

    def python_reads(self) -> Iterator[Input]:
        seen = self.seen
        yield from self._at(Kind.MODULE, {*seen[Act.IMPORTED], *self.code.modules})
        # A script that it read, it may well have run. Tracebacks read the imported ones too.
        scripts = {path for path in seen[Act.READ] if path.endswith(".py")}
        yield from self._at(Kind.MODULE, scripts)
        yield from self._at(Kind.FILE, seen[Act.READ] - scripts)
        yield from self._at(Kind.SETTING, seen[Act.READ_SETTINGS])
        yield from self._at(Kind.DATABASE, seen[Act.OPENED_DATABASE])
        yield from self._at(Kind.EXISTS, seen[Act.TESTED])
        yield from self._at(Kind.SIZE, seen[Act.MEASURED])
        yield from self._at(Kind.FOLDER, seen[Act.LISTED])
        # A logger lists its folder to number the next one, and so would outdate its neighbour.
        numbered = {os.path.dirname(path) for path in self.created if os.path.isdir(path)}
        yield from self._at(Kind.FOLDER, seen[Act.LIBRARY_LISTED] - numbered)
        yield from map(self._glob, seen[Act.GLOBBED])

    def native_reads(self) -> Iterator[Input]:
        through_python = (Act.READ, Act.READ_SETTINGS, Act.OPENED_DATABASE, Act.IGNORED)
        paths = self.seen[Act.NATIVE_READ].difference(*(self.seen[act] for act in through_python))
        for path in paths:
            if path.endswith(".pyc") and "__pycache__" in path:
                path = source_from_cache(path)
            if path not in self.seen[Act.IMPORTED] and not _is_by_product(path):
                yield from self._at(self._native_kind(path), [path])

    def _native_kind(self, path: str) -> Kind:
        name = self.project.name(Path(path))
        suffix = os.path.splitext(path)[1].lower()
        # Programs keep their caches and settings in hidden folders, and look for more all over.
        is_hidden = "/." in f"/{name}"
        is_library = os.path.isabs(name) and ".so" in os.path.basename(path)
        if is_hidden or is_library or (os.path.isabs(name) and not os.path.exists(path)):
            return Kind.SETTING
        if suffix == ".py":
            return Kind.MODULE
        if suffix in _SCRIPTS:
            return Kind.SCRIPT
        return Kind.DATABASE if suffix in _DATABASES else Kind.FILE

    def native_listings(self) -> Iterator[Input]:
        """Native code is taken to look for more files of the types that it then read there."""
        through_python = (Act.LISTED, Act.LIBRARY_LISTED, Act.IGNORED)
        folders = self.seen[Act.NATIVE_LISTED].difference(*(self.seen[a] for a in through_python))
        suffixes = defaultdict(set)
        for path in self.seen[Act.NATIVE_READ]:
            suffixes[os.path.dirname(path)].add(os.path.splitext(path)[1])
        if self.seen[Act.EXECUTED]:  # Another Python lists every folder that it imports from.
            folders -= {str(self.project.code), str(self.post.path.parent), str(self.project.root)}
            folders -= {folder for folder in folders if ".py" in suffixes[folder]}
        for folder in folders:
            if self._native_kind(folder) is not Kind.SETTING and not self._is_scratch(folder):
                for suffix in suffixes[folder] or [""]:
                    yield self._glob(os.path.join(glob.escape(folder), f"*{glob.escape(suffix)}"))

    def writes(self) -> Iterator[Input]:
        in_docs = {path for path in self.written if Path(path).is_relative_to(self.project.docs)}
        yield from self._at(Kind.MADE, in_docs)
        yield from self._at(Kind.WROTE, self.written - in_docs)

    def moved(self, used: Input) -> bool:
        """Whether somebody else changed this during the run, which may have seen it before."""
        path = str(self.present.path(used.subject))
        match used.kind:
            case Kind.MODULE | Kind.SCRIPT | Kind.FILE | Kind.SIZE:
                return os.path.isfile(path) and self._is_foreign(path)
            case Kind.DATABASE:
                return self._was_committed_to(path) and not self._may_write_sql()
            case Kind.EXISTS:
                was_missing = path in self.seen[Act.FOUND_NOTHING]
                return was_missing and self._is_foreign(path)
            case Kind.FOLDER:
                return any(map(self._arrived, self.present.entries(used.subject)))
            case Kind.GLOB:
                return any(map(self._arrived, self.present.globbed(used.subject)))
            case Kind.DEPENDS:
                return any(map(self._is_foreign, self.present.depended_on(used.subject, self.post)))
        return False

    def _is_foreign(self, path: str) -> bool:
        """Whether it changed during the run, and not by the run's own doing."""
        if not touched(path, self.started) or path in self.seen[Act.WROTE]:
            return False
        # A download is written under one name, and read through a link or in a renamed folder.
        real = os.path.realpath(path)
        is_in_own_folder = not self.seen[Act.CREATED].isdisjoint(map(str, Path(real).parents))
        return real not in self.seen[Act.WROTE] and not is_in_own_folder

    def _was_committed_to(self, database: str) -> bool:
        paths = filter(os.path.isfile, (database + ending for ending in ("", *SIDE_FILES)))
        return any(s.st_size and s.st_mtime_ns >= self.started for s in map(os.stat, paths))

    def _may_write_sql(self) -> bool:
        """Readers open a database for writing too, so only the code tells them from writers."""
        code = [cell.code for cell in self.post.cells]
        return any(map(_WRITES_SQL.search, [*code, *self.code.strings]))

    def _arrived(self, path: str) -> bool:
        return self._is_foreign(path) and touched(os.path.dirname(path), self.started)

    def _is_scratch(self, path: str | Path) -> bool:
        """Whether the run made this file or its folder, and removed it again."""
        if not self.scratch:
            return False
        return not self.scratch.isdisjoint(map(str, (path, *Path(path).parents)))

    def _at(self, kind: Kind, paths: Iterable[str | Path]) -> Iterator[Input]:
        for path in paths:
            if not self._is_scratch(path):
                yield Input(kind, self.project.name(Path(path)))

    def _glob(self, pattern: str) -> Input:
        root = glob.escape(str(self.project.root)) + os.sep
        return Input(Kind.GLOB, pattern.removeprefix(root).replace(os.sep, "/"))


def _is_by_product(path: str) -> bool:
    return "__pycache__" in path or path.endswith((*SIDE_FILES, "-shm"))


def _loose_modules(name: str) -> Iterator[Path]:
    """Code that lies among the packages on PYTHONPATH, and has no version to go by."""
    for folder in map(Path, OTHER_PACKAGES):
        yield from folder.glob(f"{glob.escape(name)}.py")
        yield from (folder / name).rglob("*.py")
