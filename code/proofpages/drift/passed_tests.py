"""That the tests passed, kept for as long as nothing that they use has changed.

Only `accept` relies on it. `check` always runs them.
"""

import json
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from proofpages.disk import digest, write_atomically
from proofpages.project import Project
from proofpages.run.inputs.files import Files, is_data, touched
from proofpages.run.inputs.places import is_never_input, is_system
from proofpages.run.inputs.present import AMBIENT, Present

# To look at more would hold up every check.
_MOST_FILES = 10_000


class PassedTests:
    """Made before the tests start, so that an edit while they run is not taken for tested."""

    def __init__(self, project: Project) -> None:
        self.project, self.path = project, project.cache / "passed-tests.json"
        self.started = time.time_ns()
        self.state = _state(project)

    def holds(self) -> bool:
        """Whether the tests have passed on the project as it is now."""
        with suppress(OSError, ValueError, TypeError):
            state, paths, signatures = json.loads(self.path.read_bytes())
            return state == self.state and signatures == _signatures(paths)
        return False

    def forget(self) -> None:
        self.path.unlink(missing_ok=True)

    def remember(self, opened: list[str]) -> None:
        """`opened` has the files and folders that the passing tests opened or imported."""
        paths = sorted(filter(self._counts, opened))
        if self.state and not any(touched(path, self.started) for path in paths):
            with suppress(OSError):  # They then run again.
                entry = [self.state, paths, _signatures(paths)]
                write_atomically(self.path, json.dumps(entry).encode())

    def _counts(self, path: str) -> bool:
        project = self.project
        if is_never_input(path) or is_system(path, f"{project.root}{os.sep}"):
            return False
        if "__pycache__" in path:
            return False
        if not Path(path).is_relative_to(project.root):
            return not Path(path).is_relative_to(tempfile.gettempdir())
        # pytest itself lists the other folders, and the state has their files.
        return Path(path).is_relative_to(project.docs) or not os.path.isdir(path)


def _state(project: Project) -> str:
    """A digest of the packages, the variables and all files but the pages. Empty if too many."""
    present = Present(Files(project))
    apart = (top for top in (project.code, project.tests) if not top.is_relative_to(project.root))
    walks = (present.files.walk(top, (project.docs,)) for top in (project.root, *apart))
    paths = list(islice(chain(*walks, _data_in_docs(present.files)), _MOST_FILES + 1))
    if len(paths) > _MOST_FILES:
        return ""
    names = [name for name in os.environ if not AMBIENT.fullmatch(name) or name == "PYTHONPATH"]
    set_up = [sys.version, sorted(present.packages.items()), present.salted(names)]
    return digest(repr([set_up, _signatures(paths)]))


def _data_in_docs(files: Files) -> Iterator[str]:
    """Yields what native code may read unseen. What posts save is new at each of their runs."""
    for path in files.walk(files.project.docs):
        if is_data(path) and not files.writer(path):
            yield path


def _signatures(paths: list[str]) -> str:
    """A digest of the sizes and times of those that exist. Data is too large to read for this."""
    found = []
    for path in paths:
        with suppress(OSError):
            stat = os.stat(path)
            found.append((path, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))
    return digest(repr(found))
