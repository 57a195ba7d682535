"""A changed post waits mostly for its imports, so they begin first.

All here is a guess, made before the site's settings are read. A wrong one only costs time.
"""

import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from itertools import islice
from pathlib import Path

from proofpages.posts.file_types import FORMS, form_of
from proofpages.run.kept.brief import Keeping
from proofpages.run.kernels.imports import HEAVY
from proofpages.run.kernels.pool import KERNEL, Pool, can_fork

_IMPORT = re.compile(r"(?:import|from) (\w+)")
# A guess must not cost more than it can save.
_MOST_SECONDS, _MOST_FILES, _MOST_BYTES = 0.5, 20, 5_000_000


@contextmanager
def early_pool(config: Path, ref: str, keeping: Keeping) -> Iterator[Pool | None]:
    """Yields a pool that is importing what the files changed since `ref` do, if there are any."""
    root = config.resolve().parent
    texts = list(islice(_changed_texts(root, ref), _MOST_FILES)) if can_fork() else []
    if not texts:
        yield None
        return
    # A post that sets a variable first needs a process in which that came first.
    names = {name for text in texts if "environ[" not in text for name in _IMPORT.findall(text)}
    slowest = [(name, None) for name in HEAVY if name in names][:1]
    with closing(Pool(root / "code", keeping)) as pool:
        pool.begin((KERNEL, *slowest))
        yield pool


def _changed_texts(root: Path, ref: str) -> Iterator[str]:
    differing = ["diff", "--name-only", "--relative", "-z", "--end-of-options", ref, "--"]
    new = ["ls-files", "--others", "--exclude-standard", "-z"]
    with suppress(OSError, subprocess.TimeoutExpired):
        for words in (differing, new):
            command = ["git", "--no-optional-locks", *words]
            done = subprocess.run(command, cwd=root, capture_output=True, timeout=_MOST_SECONDS)
            for name in os.fsdecode(done.stdout).split("\0"):
                path = root / name
                if form_of(name) in FORMS and path.is_file() and path.stat().st_size < _MOST_BYTES:
                    yield path.read_text("utf-8", "replace")
