"""The derived cache: work kept between builds, under a key that holds all it depends on."""

import os
import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from proofpages.disk import digest, write_atomically

T = TypeVar("T")
# Room for entries that a build did not use, such as those of drafts.
SPARE_BYTES = 4_000_000


# Once, because a server goes on running the code that it started with.
@cache
def _tool_version() -> str:
    """A digest of the tool's code and of the versions of the scripts that it ships."""
    top = Path(__file__).parent
    paths = [str(path) for path in top.glob("static/vendor/versions.json")]
    for folder, below, names in os.walk(top):
        below[:] = set(below) - {"__pycache__", "static"}
        paths += [os.path.join(folder, name) for name in names if name.endswith(".py")]
    return digest(b"".join(map(_content, sorted(paths))))


def _content(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:  # `Path` would take four times as long.
        return file.read()


class Memo:
    """One file, which counts as empty if it is damaged or other code or `settings` made it."""

    def __init__(
        self, path: Path | None = None, settings: str = "", earlier: "Memo | None" = None
    ) -> None:
        """A server passes its `earlier` build's, which spares reading the file again."""
        self.path, self.version = path, digest(_tool_version() + settings)
        # The most recently used first.
        self.stored: dict[str, bytes] = {}
        self.used: dict[str, bytes] = {}
        # What `shared` has given out in this build, and in the one before.
        self.objects: dict[str, Any] = {}
        self.earlier_objects: dict[str, Any] = {}
        if earlier and earlier.version == self.version:
            self.stored, self.earlier_objects = earlier.stored, earlier.objects
            return
        with suppress(OSError):
            content = memoryview(path.read_bytes() if path else b"")
            length = len(self._seal(b""))
            if content[:length] == self._seal(content[length:]):
                self.stored = pickle.loads(content[length:])

    def _seal(self, body: bytes | memoryview) -> bytes:
        return f"{self.version}{zlib.crc32(body):08x}".encode()

    def __contains__(self, key: str) -> bool:
        return key in self.used or key in self.stored

    def get(self, key: str) -> Any:
        """A copy of its own each time, or None."""
        if key not in self:
            return None
        if key not in self.used:
            self.used[key] = self.stored[key]
        return pickle.loads(self.used[key])

    def shared(self, key: str) -> Any:
        """As `get`, but the same object in every build of a server, so nobody may change it."""
        if key in self.earlier_objects and key in self.stored and key not in self.used:
            self.used[key], self.objects[key] = self.stored[key], self.earlier_objects[key]
        elif key in self and key not in self.objects:
            self.objects[key] = self.get(key)
        return self.objects.get(key)

    def put(self, key: str, value: Any) -> None:
        self.objects.pop(key, None)
        self.used[key] = pickle.dumps(value)

    def keep(self, key: str, make: Callable[[], T]) -> T:
        """What is under `key`, made first if need be."""
        if key in self:
            return self.get(key)
        value = make()
        self.put(key, value)
        return value

    def save(self) -> None:
        """Write what was used, and as much of the rest as there is room for."""
        if not self.path or self.used.items() <= self.stored.items():
            return
        # A build that stopped early used little, and pushes out no more than it adds.
        room = max(SPARE_BYTES, _size(self.stored) - _size(self.used))
        kept = dict(self.used)
        for key, value in self.stored.items():
            if key not in kept and len(value) <= room:
                kept[key] = value
                room -= len(value)
        self.stored, body = kept, pickle.dumps(kept)
        # On a full or read-only disk, the next build only does the work again.
        with suppress(OSError):
            write_atomically(self.path, self._seal(body) + body)


def _size(entries: dict[str, bytes]) -> int:
    return sum(map(len, entries.values()))
