"""The last good run of each post. One file each, so the cache grows only with the blog."""

import json
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from proofpages import __version__
from proofpages.disk import digest, write_atomically
from proofpages.posts.post import Post
from proofpages.project import Project
from proofpages.run.model import Run
from proofpages.run.store import encoding


def entry_path(project: Project, kind: str, uri: str) -> Path:
    return project.cache / kind / f"{digest(uri)}.json"


def load(project: Project, post: Post) -> Run | None:
    """Nothing if the entry is missing or damaged: the post then runs again."""
    with suppress(OSError, KeyError, TypeError, ValueError, AttributeError):
        entry = json.loads(entry_path(project, "runs", post.uri).read_bytes())
        if entry.pop("seal") == _seal(entry):
            return encoding.from_json(entry)
    return None


def save(project: Project, post: Post, run: Run) -> None:
    entry = encoding.to_json(run)
    entry["seal"] = _seal(entry)
    with suppress(OSError):  # The post then runs again next time.
        write_atomically(entry_path(project, "runs", post.uri), json.dumps(entry).encode())


def _seal(entry: dict[str, object]) -> str:
    return digest(json.dumps([__version__, entry]))


def prune(folder: Path, wanted: Iterable[Path]) -> None:
    present = list(folder.rglob("*.*"))
    keep = set(wanted if present else ())
    for path in present:
        with suppress(OSError):
            # Another build may be writing a temporary file just now.
            if path not in keep and (
                path.suffix != ".tmp" or time.time() - path.stat().st_mtime > 60
            ):
                path.unlink()
