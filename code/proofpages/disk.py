"""Reading and writing files, the same way everywhere."""

import hashlib
import os
import threading
from pathlib import Path

from proofpages.findings import Fault, Place


def read_text(path: Path, shown_as: str) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        place = Place(shown_as, error.object.count(b"\n", 0, error.start) + 1)
        raise Fault.at(place, "this file is not UTF-8", "Save it again as UTF-8.") from None


def write_atomically(path: Path, content: bytes) -> None:
    """Leave `path` either as it was or whole. A file that already matches is not touched."""
    if path.is_file() and path.read_bytes() == content:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}-{threading.get_ident()}.tmp")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def digest(content: str | bytes) -> str:
    data = content.encode(errors="surrogatepass") if isinstance(content, str) else content
    return hashlib.sha256(data).hexdigest()[:16]
