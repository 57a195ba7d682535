"""The works that posts can cite, read from BibTeX files."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from proofpages.disk import digest, read_text
from proofpages.findings import Fault, Finding, Place
from proofpages.memo import Memo

MAX_FILE_BYTES = 50_000_000
Fields = dict[str, str]


@dataclass(frozen=True)
class Entry:
    key: str
    # As in a citation: "Zhu et al.", "Kingma and Ba".
    authors: str
    year: str
    # The entry of the reference list, and the same as plain text.
    html: str
    text: str
    # As in the file, for a citation style to read.
    fields: Fields = field(default_factory=dict, compare=False, repr=False)


class _Works(Mapping[str, Entry]):
    """Writes an entry when it is asked for, since posts cite few of a library's works."""

    def __init__(self, fields: dict[str, Fields], memo: Memo) -> None:
        self.fields, self.memo = fields, memo

    def __getitem__(self, key: str) -> Entry:
        work = key, self.fields[key]
        return self.memo.keep(f"work {digest(repr(work))}", lambda: _written(*work))

    def __contains__(self, key: object) -> bool:
        return key in self.fields

    def __iter__(self) -> Iterator[str]:
        return iter(self.fields)

    def __len__(self) -> int:
        return len(self.fields)


def load(paths: list[tuple[Path, str]], memo: Memo) -> Mapping[str, Entry]:
    """Entries by key, from files paired with their names in messages."""
    sources = [(_read(path, shown_as), shown_as) for path, shown_as in paths]
    if not sources:
        return {}
    fields = memo.keep(f"bibliography {digest(repr(sources))}", lambda: _fields_by_key(sources))
    return _Works(fields, memo)


def _read(path: Path, shown_as: str) -> str:
    if not path.is_file():
        remedy = "Create it, or correct `bibliography:`."
        raise Fault.at(Place(shown_as), "this bibliography does not exist", remedy)
    if path.stat().st_size > MAX_FILE_BYTES:
        problem = f"a bibliography may have at most {MAX_FILE_BYTES // 10**6} MB"
        raise Fault.at(Place(shown_as), problem, "Export it without abstracts, or split it.")
    return read_text(path, shown_as)


def _written(key: str, fields: Fields) -> Entry:
    from proofpages.render.citations import bibtex_style

    return Entry(key, *bibtex_style.write(key, fields), fields)


def _fields_by_key(sources: list[tuple[str, str]]) -> dict[str, Fields]:
    # These load pybtex, which a rebuild can do without.
    from proofpages.render.citations import bibtex, inheritance

    parsed = []
    findings: list[Finding] = []
    for source, shown_as in sources:
        try:
            parsed += bibtex.parse(source, shown_as)
        except Fault as fault:
            findings += fault.findings
    parents = inheritance.Parents({key: fields for _, key, fields in parsed})
    works: dict[str, Fields] = {}
    first_seen: dict[str, Place] = {}
    for place, key, fields in parsed:
        if fields["@"] == "xdata":  # only data for other entries
            continue
        fields = parents.completed(fields)
        first = first_seen.setdefault(key, place)
        if works.setdefault(key, fields) == fields:
            continue
        earlier, entry = _written(key, works[key]), _written(key, fields)
        if earlier != entry:
            problem = f"`{key}` is already the key of another work, at {first}"
            detail = f"there: {earlier.text}\nhere:  {entry.text}"
            remedy = "Give one of them a new key, or delete one."
            findings.append(Finding(place, problem, remedy, detail))
    if findings:
        raise Fault(*findings)
    return works
