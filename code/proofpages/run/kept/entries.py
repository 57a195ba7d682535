"""How one kept result is stored: a JSON file of what it rests on, and a zip file of what it is.

The zip file holds value.json, shown.json and NumPy's .npy files, so `numpy.load` opens it too.
Both are named `function-arguments-content`, by two digests.
"""

import io
import json
import re
import zipfile
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Any

from proofpages.disk import digest, write_atomically
from proofpages.run.kept.brief import Brief, KeepError

# Formats 1 and 2 differ only in how they take fingerprints.
FORMAT = 2
FOLDER = "kept"
FILE_NAME = re.compile(r"\w+-[0-9a-f]{8}-[0-9a-f]{12}\.(json|npz)")
DAMAGE = (OSError, ValueError, KeyError, TypeError, AttributeError, EOFError, zipfile.BadZipFile)


@dataclass
class Entry:
    function: str
    # The fingerprint of each argument, global and function, by its label in reach.py.
    names: dict[str, Any]
    # For modules that only the call imports: the digest of each part, as "file:function".
    sources: dict[str, str] = field(default_factory=dict)
    # The first state of each global generator that it drew from without a seed.
    generators: dict[str, str] = field(default_factory=dict)
    # What it read, as a record holds inputs, and the folder in which it ran.
    inputs: dict[str, str] = field(default_factory=dict)
    folder: str = ""
    wrote: list[str] = field(default_factory=list)
    # The entry of the author's ledger that holds what may not be published.
    ledger: str = ""
    has_private_inputs: bool = False
    # The digest of the value's files.
    content: str = ""
    # What a record leaves out of shown.json, because the post hides it: "all", "stderr" or "".
    withheld: str = ""
    format: int = FORMAT


def in_record(brief: Brief) -> Path:
    return Path(brief.records, PurePosixPath(brief.uri or "-").with_suffix(""), FOLDER)


def in_cache(brief: Brief) -> Path:
    return Path(brief.cache, FOLDER, digest(brief.name))


def prefix(function: str, arguments: str = "") -> str:
    """Returns how the names of a function's entries start, or of those for these arguments."""
    return f"{re.sub(r'[^A-Za-z0-9_]', '_', function)[:60]}-{arguments[:8]}"


def listed(folder: Path, start: str = "") -> Iterator[Path]:
    """Yields the JSON file of each entry in a folder whose name starts so."""
    paths = sorted(folder.glob(f"{start}*.json"))
    return (path for path in paths if FILE_NAME.fullmatch(path.name))


def read(path: Path) -> Entry:
    """Returns the entry in a JSON file. Raises one of DAMAGE if it cannot."""
    fields = json.loads(path.read_bytes())
    if fields["format"] not in (1, FORMAT):
        problem = f"the kept result {path.name} has format {fields['format']}"
        raise KeepError(f"{problem}, which this release cannot read\nUpgrade Proofpages.")
    return Entry(**fields)


def members(path: Path, entry: Entry) -> dict[str, bytes]:
    """Returns the files in an entry's zip file. Raises one of DAMAGE unless they are whole."""
    import zlib

    try:
        with zipfile.ZipFile(path.with_suffix(".npz")) as archive:
            files = {name: archive.read(name) for name in archive.namelist()}
    except zlib.error as error:
        raise ValueError(error) from None
    if content_digest(files) != entry.content:
        raise ValueError("it is not what was computed")
    return files


def content_digest(files: dict[str, bytes]) -> str:
    return digest(repr([(name, digest(files[name])) for name in files if name != "shown.json"]))


def name_for(entry: Entry, arguments: str) -> str:
    return f"{prefix(entry.function, arguments)}-{digest(json.dumps(asdict(entry)))[:12]}"


def write(path: Path, entry: Entry, files: dict[str, bytes] | None = None) -> None:
    """The JSON file comes last, so that an interruption leaves no half of an entry."""
    if files is not None:
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for name, content in files.items():
                # With no date, so that the same result is the same file.
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 1)
        write_atomically(path.with_suffix(".npz"), buffer.getvalue())
    write_atomically(path, f"{_in_lines(asdict(entry))}\n".encode())


def _in_lines(value: Any, indent: str = "") -> str:
    """JSON with a line for each key, so that a diff names what changed."""
    if not isinstance(value, dict) or not value:
        return json.dumps(value)
    inner = indent + " "
    lines = [f"{inner}{json.dumps(key)}: {_in_lines(item, inner)}" for key, item in value.items()]
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"


def copy(path: Path, folder: Path, hidden: str = "") -> Path:
    """Copy an entry, less the output that its cell hides. Returns its new path."""
    from proofpages.run.kept.showing import without

    entry = read(path)
    files = members(path, entry)
    events = json.loads(files["shown.json"])
    if without(events, hidden) != events:
        files["shown.json"] = json.dumps(without(events, hidden)).encode()
        entry = replace(entry, withheld=hidden)
    write(folder / path.name, entry, files)
    return folder / path.name


def shows_enough(entry: Entry, hidden: str) -> bool:
    """Whether the entry holds all the output of a cell that hides so much."""
    return entry.withheld in ("", hidden) or hidden == "all"


def remove(path: Path) -> None:
    path.unlink(missing_ok=True)
    path.with_suffix(".npz").unlink(missing_ok=True)
