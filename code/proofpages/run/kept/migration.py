"""Gives a result of format 1 the fingerprints of format 2, without computing it again.

They are taken when the result is first reused, and wait in the cache until `accept` puts them in
the record. The result keeps its name and its zip file.
"""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from types import CodeType
from typing import TYPE_CHECKING

from proofpages.run.kept import entries
from proofpages.run.kept.brief import Brief
from proofpages.run.kept.entries import DAMAGE, FORMAT, Entry

if TYPE_CHECKING:
    from proofpages.run.kept.calls import Call
    from proofpages.run.kept.reach import Reach


def _waiting(brief: Brief) -> Path:
    return Path(brief.cache, "migrated")


def newest(entry: Entry, name: str, brief: Brief) -> Entry:
    """Returns the entry with the newest fingerprints that any copy of the file `name` has."""
    if entry.format == FORMAT:
        return entry
    for folder in (entries.in_record(brief), _waiting(brief)):
        with suppress(*DAMAGE):
            other = entries.read(folder / name)
            if other.format == FORMAT:
                return replace(entry, names=other.names, format=FORMAT)
    return entry


def take_fingerprints(call: "Call", entry: Entry, name: str) -> Entry:
    """Returns an entry of format 1, which holds for this call, in format 2."""
    # This loads NumPy, which `accept` itself can do without.
    from proofpages.run.kept.computing import stored_names

    old, new = call.reach_for(entry), call.reach
    # Values that another machine rounds otherwise would not hold on the author's.
    if not all(old.node(x).fingerprint.matches(stored) for x, stored in entry.names.items()):
        return entry
    ran = _code_of(old, list(entry.names))
    # Of code that format 1 could not reach, nobody knows whether it ran.
    ran |= _code_of(new, new.used(None)) - _code_of(old, old.used(None))
    labels = new.used(ran, list(entry.names))
    names, _ = stored_names(call, labels)
    entry = replace(entry, names=names, format=FORMAT)
    entries.write(_waiting(call.brief) / name, entry)
    return entry


def _code_of(reach: "Reach", labels: list[str]) -> set[CodeType]:
    return {code for label in labels if (code := reach.node(label).code)}


def put_in_record(brief: Brief) -> int:
    """Write the waiting fingerprints into a post's record. Returns for how many results."""
    count = 0
    for path in entries.listed(entries.in_record(brief)):
        try:
            entry = entries.read(path)
        except DAMAGE:
            continue
        migrated = newest(entry, path.name, brief)
        if migrated != entry:
            entries.write(path, migrated)
            count += 1
    return count
