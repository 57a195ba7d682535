"""Reading and writing files, the same way everywhere."""

import hashlib
import os
import shutil
import threading
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from proofpages.findings import Fault, Place, UsageError


def read_text(path: Path, shown_as: str) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        place = Place(shown_as, error.object.count(b"\n", 0, error.start) + 1)
        raise Fault.at(place, "this file is not UTF-8", "Save it again as UTF-8.") from None


def write_atomically(path: Path, content: bytes) -> None:
    """Leave `path` either as it was or whole. A file that already matches is not touched."""
    if path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}-{threading.get_ident()}.tmp")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_new(target: Path, files: Mapping[str, bytes | Path]) -> None:
    """Write all of `files` below `target`, or none. Each is its content, or a file to copy."""
    paths = [target / name for name in files]
    folders = sorted({folder for path in paths for folder in path.parents})
    clashes = [path for path in paths if path.exists() or path.is_symlink()]
    clashes += [folder for folder in folders if folder.exists() and not folder.is_dir()]
    if clashes:
        raise UsageError(
            f"Nothing was written, because this would overwrite {', '.join(map(str, clashes))}. "
            "Move that aside, or give a new folder."
        )
    try:
        with ExitStack() as undo:
            for folder in folders:
                if not folder.exists():
                    folder.mkdir()
                    undo.callback(folder.rmdir)
            for path, content in zip(paths, files.values(), strict=True):
                with path.open("xb") as new:
                    undo.callback(path.unlink)
                    if isinstance(content, bytes):
                        new.write(content)
                    else:
                        with content.open("rb") as old:
                            shutil.copyfileobj(old, new)
            undo.pop_all()
    except OSError as error:
        raise UsageError(
            f"Nothing was written: {error.filename or target}: {error.strerror}. "
            "Put that right, or give another folder."
        ) from None


def digest(content: str | bytes) -> str:
    data = content.encode(errors="surrogatepass") if isinstance(content, str) else content
    return hashlib.sha256(data).hexdigest()[:16]
