"""The present value of each kind of input. kinds.py says which function values which."""

import glob
import importlib
import os
import platform
import re
import secrets
import sys
from contextlib import suppress
from functools import cached_property
from importlib.machinery import PathFinder
from pathlib import Path

from proofpages.disk import digest, write_atomically
from proofpages.posts.post import Post
from proofpages.run.inputs.files import MISSING, Files, is_data
from proofpages.run.inputs.packages import installed

UNSET = "unset"
# These differ between shells and machines without changing any result.
AMBIENT = re.compile(
    r"_|PATH|HOME|USER(NAME)?|LOGNAME|SHELL|SHLVL|(OLD)?PWD|HOSTNAME|DISPLAY|LANG(UAGE)?|LC_.*"
    r"|TE?MP(DIR)?|.*TERM.*|.*COLOR.*|COLUMNS|LINES|M(AKE.*|FLAGS)|SSH_.*|XDG_.*|TMUX.*|WINDOWID"
    r"|VIRTUAL_ENV.*|(I?PYTHON|PYTEST|PYDEVD|JPY|JUPYTER|PROOFPAGES|VSCODE).*|MPLBACKEND|TTY_.*"
    r"|NO_MKDOCS_2_WARNING"
)
# Native code reads variables with these prefixes where no hook can see it.
FRAMEWORKS = {
    "tensorflow": ("TF", "XLA", "CUDA", "KERAS"),
    "torch": ("TORCH", "PYTORCH", "CUDA", "CUBLAS", "KERAS"),
    "jax": ("JAX", "XLA", "CUDA", "KERAS"),
}
_PYTHONS_SETTINGS = ("TZ", "PYTHONHASHSEED", "PYTHONOPTIMIZE", "PYTHONWARNINGS")
# Among them Terraform's and Azure's, which share TensorFlow's prefix.
_NO_SETTINGS = re.compile(
    r"CUDA_(HOME|PATH|VERSION)|TF_(CPP_MIN_LOG_LEVEL|BUILD|(CLI|VAR|TOKEN|LOG).*)|PROOFPAGES_.*"
)
# A database keeps its newest changes in one of these.
SIDE_FILES = ("-wal", "-journal", ".wal")
_HOUSEKEEPING = {"__pycache__", ".ipynb_checkpoints", ".cache", "site", ".DS_Store"}


class Present:
    """One look at the machine, in which each value is worked out once."""

    def __init__(self, files: Files) -> None:
        self.project, self.files = files.project, files
        self.values: dict[object, str] = {}

    @cached_property
    def packages(self) -> dict[str, tuple[str, str]]:
        return installed()

    @cached_property
    def finder(self) -> type[PathFinder]:
        importlib.invalidate_caches()
        return PathFinder

    def path(self, subject: str) -> Path:
        return self.project.root / subject

    def entries(self, folder: str) -> list[str]:
        """The paths in a folder; none if it is missing."""
        with suppress(OSError):
            names = set(os.listdir(self.path(folder))) - _HOUSEKEEPING
            return [str(self.path(folder) / name) for name in sorted(names)]
        return []

    def globbed(self, pattern: str) -> list[str]:
        """The paths that a pattern matches, from the project's root."""
        found = glob.glob(pattern, root_dir=self.project.root, recursive=True, include_hidden=True)
        kept = (name for name in found if _HOUSEKEEPING.isdisjoint(_wild_parts(name, pattern)))
        return sorted(str(self.path(name)) for name in kept)

    def depended_on(self, pattern: str, post: Post) -> list[str]:
        """The files that a `depends` pattern names, from the post's folder or from the root."""
        found: set[str] = set()
        for start in (post.path.parent, self.project.root):
            for match in glob.glob(os.path.expanduser(pattern), root_dir=start, recursive=True):
                path = os.path.normpath(start / match)
                found.update(self.files.walk(Path(path)) if os.path.isdir(path) else [path])
        return sorted(found)

    def data_in(self, subject: str) -> list[str]:
        """The data files of "folder", at any depth, or of "folder/*", at its top."""
        if subject.endswith("*"):
            paths = [path for path in self.entries(subject[:-1]) if os.path.isfile(path)]
        else:
            paths = list(self.files.walk(self.path(subject), (self.project.tests,)))
        return [path for path in paths if is_data(path) and not self.files.is_log(path)]

    def names_of(self, paths: list[str]) -> str:
        names = [self.project.name(Path(path)) for path in paths]
        return digest(repr(names)) if names else MISSING

    def contents_of(self, paths: list[str]) -> str:
        named = [(self.project.name(Path(path)), self.files.digest(path)) for path in paths]
        return digest(repr(named)) if named else MISSING

    def salted(self, variables: list[str]) -> str:
        """A digest of these variables, from which no table could recover a value."""
        if not variables:
            return UNSET
        salt = self.project.cache / "salt"
        with self.files.lock:
            if not salt.exists():
                write_atomically(salt, secrets.token_bytes(16))
                salt.chmod(0o600)
        values = [(name, os.environ[name]) for name in sorted(variables)]
        return digest(repr([salt.read_bytes(), values]))


def _wild_parts(name: str, pattern: str) -> set[str]:
    return set(Path(name).parts) - set(Path(pattern).parts)


def python(now: Present, subject: str, post: Post) -> str:
    return platform.python_version()


def package(now: Present, subject: str, post: Post) -> str:
    return now.packages.get(subject, [MISSING])[0]


def origin(now: Present, subject: str, post: Post) -> str:
    """Where an import of "folder/name" leads, for code that runs in that folder."""
    path = now.path(subject)
    own = now.finder.find_spec(path.name, [str(now.project.code), str(path.parent)])
    if own and own.origin:
        return now.project.name(Path(own.origin))
    return "installed" if now.finder.find_spec(path.name, sys.path) else MISSING


def module(now: Present, subject: str, post: Post) -> str:
    # Parsing is slow, so only the project's own comments and layout are free.
    return now.files.digest(now.path(subject), as_code=not os.path.isabs(subject))


def file(now: Present, subject: str, post: Post) -> str:
    return now.files.digest(now.path(subject))


def database(now: Present, subject: str, post: Post) -> str:
    sides = (f"{now.path(subject)}{ending}" for ending in SIDE_FILES)
    # A mere reader leaves an empty one behind.
    filled = [path for path in sides if os.path.isfile(path) and os.path.getsize(path)]
    return "+".join(map(now.files.digest, [str(now.path(subject)), *filled]))


def size(now: Present, subject: str, post: Post) -> str:
    path = now.path(subject)
    return f"{path.stat().st_size} bytes" if os.path.isfile(path) else existence(now, subject, post)


def existence(now: Present, subject: str, post: Post) -> str:
    if os.path.isdir(now.path(subject)):
        return "folder"
    return "file" if os.path.exists(now.path(subject)) else MISSING


def folder(now: Present, subject: str, post: Post) -> str:
    return now.names_of(now.entries(subject))


def matches(now: Present, subject: str, post: Post) -> str:
    return now.names_of(now.globbed(subject))


def depends(now: Present, subject: str, post: Post) -> str:
    return now.contents_of(now.depended_on(subject, post))


def data(now: Present, subject: str, post: Post) -> str:
    """What posts wrote is left out, or two that save beside each other would never settle."""
    return now.contents_of([path for path in now.data_in(subject) if not now.files.writer(path)])


def variable(now: Present, subject: str, post: Post) -> str:
    return now.salted([subject] if subject in os.environ else [])


def settings(now: Present, subject: str, post: Post) -> str:
    """The subject is the prefixes of the variables, with spaces between."""
    prefixes = tuple(f"{prefix}_" for prefix in subject.split())
    names = [name for name in os.environ if name.startswith(prefixes) or name in _PYTHONS_SETTINGS]
    return now.salted([name for name in names if not _NO_SETTINGS.fullmatch(name)])


def environment(now: Present, subject: str, post: Post) -> str:
    return now.salted([name for name in os.environ if not AMBIENT.fullmatch(name)])


def kept(now: Present, subject: str, post: Post) -> str:
    from proofpages.run.kept.shelf import state

    return state(now, subject, post)


def unseen(now: Present, subject: str, post: Post) -> str:
    return "used"


def withheld(now: Present, subject: str, post: Post) -> str:
    return "unknowable"
