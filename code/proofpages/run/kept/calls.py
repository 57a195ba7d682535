"""One call of a kept function: find a result that still holds, or compute one, or refuse."""

import inspect
import io
import json
import os
import tempfile
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from proofpages.disk import digest, write_atomically
from proofpages.run.inputs.files import Files
from proofpages.run.inputs.journal import Act, Seen
from proofpages.run.inputs.kinds import Kind
from proofpages.run.inputs.present import Present
from proofpages.run.inputs.privacy import secret_values
from proofpages.run.inputs.probe import PROBE
from proofpages.run.kept import entries, files, generators, migration, showing
from proofpages.run.kept.brief import Brief, KeepError, Keeping, read_brief
from proofpages.run.kept.computing import compute
from proofpages.run.kept.entries import DAMAGE, Entry
from proofpages.run.kept.fingerprints import Hasher, exact_digest
from proofpages.run.kept.format2 import Format2Hasher
from proofpages.run.kept.reach import ARGUMENTS, Reach, in_words
from proofpages.run.kept.values import decode

_NEW = "it has no result for these arguments"
_WITH_THE_CACHE = (Keeping.COMPUTE, Keeping.REUSE)
# For each entry that this kernel has used, the fingerprints that it was used for.
_used_for: dict[str, list[str]] = {}


class Call:
    def __init__(
        self, name: str, function: Any, arguments: dict[str, Any], brief: Brief, shell: Any
    ) -> None:
        self.name, self.brief, self.shell = name, brief, shell
        self.project, self.post = brief.project, brief.post
        self.own_code: Any = getattr(inspect.unwrap(function), "__code__", None)
        self.is_for_a_page = bool(brief.name)
        self.present = Present(_files(brief.root, brief.code, brief.records))
        secrets = secret_values(Seen(), in_traceback=False)
        roots = (brief.alias + brief.root, brief.root)
        self.folder = self.project.name(Path(os.getcwd().removeprefix(brief.alias)))
        self.given, self.new_hasher = arguments, partial(Format2Hasher, roots, secrets)
        self.new_reach = partial(Reach, function, arguments, self.new_hasher)
        self.reach = self.new_reach()
        self._format1_reach = Reach(function, arguments, partial(Hasher, roots, secrets))
        cell = shell.get_parent().get("content", {}).get("code", "") if brief.name else ""
        self.hidden = brief.hiding.get(digest(cell), "")

    def reach_for(self, entry: Entry) -> Reach:
        """Returns the reach whose fingerprints are taken as the entry's were."""
        return self._format1_reach if entry.format == 1 else self.reach

    def look_again(self) -> Present:
        """Returns a new look at the machine, after the function may have changed it."""
        self.present = Present(self.present.files)
        return self.present

    @property
    def arguments(self) -> str:
        return self.reach.node(ARGUMENTS).fingerprint.exact


@cache
def _files(root: str, code: str, records: str) -> Files:
    return Files(Brief(root, code, records, "").project)


@cache
def _own_journal() -> Any:
    """Plain Jupyter has no probe until a kept function is first called."""
    folder = tempfile.TemporaryDirectory(prefix="proofpages-")
    Path(folder.name, "journal").touch()
    brief = read_brief("")
    write_atomically(Path(brief.cache, ".gitignore"), b"*\n")
    PROBE.install(watch_clock=False)
    PROBE.begin(brief.root, os.path.join(folder.name, "journal"))
    return folder


def kept_result(
    name: str, function: Callable[..., Any], given: inspect.BoundArguments, limit: float, shell: Any
) -> Any:
    """Returns the call's result. That is always read from storage, so that all runs agree."""
    if not PROBE.journal.path:
        _own_journal()
    with PROBE.aside():
        call = Call(name, function, dict(given.arguments), read_brief(PROBE.journal.path), shell)
        keeping = call.brief.keeping
        path, members, reason = _find(call)
        if path is None and keeping != Keeping.COMPUTE:
            raise KeepError(_refusal(call, reason))
        if path is None or keeping == Keeping.AFRESH:
            entry, members = compute(call, partial(function, *given.args, **given.kwargs))
            if path is None:
                path = entries.in_cache(call.brief) / entries.name_for(entry, call.arguments)
                path = path.with_suffix(".json")
                entries.write(path, entry, members)
        else:
            events = json.loads(members["shown.json"])
            showing.show_again(events, shell, for_a_page=call.is_for_a_page)
        _refuse_if_large(call, path, limit)
        value = _value(call, members)
    PROBE.note(Act.KEPT, f"{path.stem} {call.hidden}".strip())
    return value


def _value(call: Call, members: dict[str, bytes]) -> Any:
    def array(number: int) -> np.ndarray:
        return np.load(io.BytesIO(members[f"{number}.npy"]), allow_pickle=False)

    try:
        return decode(json.loads(members["value.json"]), array)
    except (*DAMAGE, ImportError) as error:
        problem = f"the result of `{call.name}` cannot be read back: {error}"
        raise KeepError(f"{problem}\nReturn it as arrays, lists or dicts.") from None


def _refuse_if_large(call: Call, path: Path, limit: float) -> None:
    size = path.with_suffix(".npz").stat().st_size / 1e6
    if size > limit:
        raise KeepError(
            f"the result of `{call.name}` takes {size:.1f} MB, and the limit is {limit:g} MB\n"
            f"Return less, or write @keep(limit_mb={int(size) + 1}), which computes nothing again."
            "\nGitHub takes a file of over 100 MB only through Git LFS."
        )


def _refusal(call: Call, reason: str) -> str:
    if call.brief.keeping == Keeping.REUSE:
        return (
            f"`{call.name}` would be computed again in every run: {reason}\n"
            "Give it the same values each time. Seed their randomness, and leave out the date."
        )
    return (
        f"the kept result of `{call.name}` is outdated: {reason}\n"
        f"On a machine that can compute it, run: proofpages accept {call.brief.name}"
    )


def _folders(brief: Brief) -> Iterator[Path]:
    """The record comes first: a colleague's result in it replaces an older one in the cache."""
    own = [entries.in_record(brief), entries.in_cache(brief)]
    yield own[0]
    if brief.keeping in _WITH_THE_CACHE:
        yield own[1]
    # The post may have had another name, or have been a notebook in Jupyter.
    if brief.keeping == Keeping.COMPUTE:
        others = [*Path(brief.records).rglob(entries.FOLDER), *own[1].parent.glob("*")]
        yield from (folder for folder in sorted(others, reverse=True) if folder not in own)


def _find(call: Call) -> tuple[Path | None, dict[str, bytes], str]:
    """Returns the entry that holds and the files of its result, or else why none does."""
    reasons = []
    for folder in _folders(call.brief):
        same = entries.listed(folder, entries.prefix(call.name, call.arguments))
        # The same arguments have another digest in format 1, or if they were rounded elsewhere.
        others = entries.listed(folder, entries.prefix(call.name))
        if call.reach.node(ARGUMENTS).hasher.is_portable:
            others = filter(_is_named_by_format1, others)
        for path in dict.fromkeys([*same, *others]):
            try:
                entry = entries.read(path)
                if call.brief.keeping in _WITH_THE_CACHE:
                    entry = migration.newest(entry, path.name, call.brief)
                reason = _outdated(call, entry, path.stem)
                if not reason:
                    return _taken(call, path, entry)
            except DAMAGE:
                reason = f"{call.project.name(path.with_suffix('.npz'))} is damaged or missing"
                reason += " (if it is in Git LFS, fetch it)"
            reasons += [reason] if reason != _NEW else []
    return None, {}, reasons[0] if reasons else _NEW


@cache
def _is_named_by_format1(path: Path) -> bool:
    """Remembered, or a loop over many arguments would read every entry at each call."""
    try:
        entry = entries.read(path)
        arguments = exact_digest(entry.names[ARGUMENTS])
    except DAMAGE:
        return False
    return entry.format == 1 or not path.name.startswith(entries.prefix(entry.function, arguments))


def _taken(call: Call, path: Path, entry: Entry) -> tuple[Path, dict[str, bytes], str]:
    members = entries.members(path, entry)
    own = (entries.in_record(call.brief), entries.in_cache(call.brief))
    if call.is_for_a_page and path.parent not in own:
        path = entries.copy(path, own[1])
    if entry.format == 1 and call.brief.keeping == Keeping.COMPUTE:
        entry = migration.take_fingerprints(call, entry, path.name)
    reach = call.reach_for(entry)
    _used_for[path.stem] = [reach.node(label).fingerprint.exact for label in entry.names]
    return path, members, ""


def _outdated(call: Call, entry: Entry, name: str) -> str:
    """Returns why the entry is not this call's result, or nothing if it is."""
    reach = call.reach_for(entry)
    names = {ARGUMENTS: entry.names[ARGUMENTS], **entry.names}
    for label, stored in names.items():
        now = reach.node(label).fingerprint
        if not now.matches(stored) and not _is_rounded_otherwise(call, entry, name, label):
            return _NEW if label == ARGUMENTS else f"{in_words(label)} changed"
    for each, then in files.private_part(entry).items():
        if each.kind is Kind.KEPT and reach.node(each.subject).fingerprint.exact != then:
            return f"{in_words(each.subject)} changed"
    for generator, state in entry.generators.items():
        if not generators.stands_at(generator, state):
            library = generators.library_of(generator)
            return f"it draws from `{library}` with no seed of its own, and that state changed"
    if entry.folder not in ("", call.folder):
        return f"it read its files from {entry.folder}"
    if call.is_for_a_page and not entries.shows_enough(entry, call.hidden):
        return "its cell now shows output that the record leaves out"
    return files.outdated_by(entry, call.post, call.present)


def _is_rounded_otherwise(call: Call, entry: Entry, name: str, label: str) -> bool:
    now = call.reach_for(entry).node(label).fingerprint
    # Two values that differ within one run differ on purpose.
    if name in _used_for and now.exact not in _used_for[name]:
        return False
    is_near = now.matches(entry.names[label], elsewhere=True)
    return is_near and files.is_from_elsewhere(entry, call.present)
