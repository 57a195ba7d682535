"""One real run of a kept function, and the entry that says what its result rests on."""

import io
import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import CodeType
from typing import TYPE_CHECKING, Any

import numpy as np

from proofpages.run.inputs.kinds import Input, Kind
from proofpages.run.inputs.privacy import Privacy, is_secret_name, secret_values
from proofpages.run.inputs.probe import PROBE
from proofpages.run.kept import code as source
from proofpages.run.kept import entries, generators, remedies, showing
from proofpages.run.kept.brief import KeepError
from proofpages.run.kept.entries import Entry
from proofpages.run.kept.files import note_files
from proofpages.run.kept.fingerprints import Fingerprint
from proofpages.run.kept.reach import (
    ARGUMENTS,
    FUNCTION,
    Reach,
    imported_by_calls,
    in_words,
    is_users_module,
)
from proofpages.run.kept.running import Ran, watch_functions
from proofpages.run.kept.values import Encoder, NotPlain
from proofpages.run.kernels.generators import positions
from proofpages.run.kernels.settings import settings
from proofpages.run.outputs.cleaning import Scrubber

if TYPE_CHECKING:
    from proofpages.run.kept.calls import Call


def compute(call: "Call", run: Callable[[], Any]) -> tuple[Entry, dict[str, bytes]]:
    """Returns the entry for a real run of the call, and the files of its result."""
    before, entry = call.reach, Entry(call.name, {})
    reachable = [before.node(label) for label in before.used(None)]
    _refuse_unknown(call, before.used({call.own_code}))
    given = _each_argument(call)
    own = [each for node in reachable for each in node.hasher.generators]
    # Or the files that a cached function read earlier would go unseen.
    for cached in (each for node in reachable for each in node.hasher.caches):
        cached.cache_clear()
    modules, started = set(sys.modules), time.time_ns()
    logs = Path(PROBE.journal.path).parent if call.is_for_a_page else None
    try:
        with (
            _left_as_found(call, own),
            generators.watch_draws(entry.generators, seeded_on_import=call.is_for_a_page),
            showing.capture(call.shell, logs) as events,
            PROBE.part() as seen,
            watch_functions() as ran,
        ):
            value = run()
    finally:
        new = sys.modules.keys() - modules
        imported_by_calls.update(name for name in new if is_users_module(sys.modules[name]))

    files = _files_of(call, value)
    ran.started_workers |= any(node.hasher.has_workers for node in reachable)
    labels = _used(before, ran)
    _refuse_unknown(call, labels)
    _refuse_changes(call, labels, given)
    entry.names, secrets = stored_names(call, labels)
    privacy, private = Privacy(call.present), set[Input]()
    for part, value in sorted(_sources(call, labels, ran)):
        module = Input(Kind.MODULE, part.rpartition(":")[0])
        if privacy.is_public(module, call.post):
            entry.sources[part] = value
        else:
            private.add(module)
    secrets_and_modules = {Input(Kind.KEPT, label): value for label, value in secrets.items()}
    secrets_and_modules |= {each: each.value(call.present, call.post) for each in private}
    texts = (text for label in labels for text in before.node(label).hasher.texts)
    note_files(entry, seen, texts, call.post, call.look_again(), started, secrets_and_modules)
    entry.content = entries.content_digest(files)
    scrub, masked = Scrubber(call.project.root), secret_values(seen, in_traceback=False)
    shown = showing.scrubbed(events, lambda text: scrub(text, masked))
    return entry, files | {"shown.json": json.dumps(shown).encode()}


def stored_names(call: "Call", labels: list[str]) -> tuple[dict[str, Any], dict[str, str]]:
    """Returns the fingerprints that an entry may publish, and the secret ones for the ledger."""
    secrets = _secret_globals(call, labels)
    public = {x: call.reach.node(x).fingerprint.stored() for x in labels if x not in secrets}
    return public, secrets


@contextmanager
def _left_as_found(call: "Call", own_generators: list[Any]) -> Iterator[None]:
    """A reused call draws no random number and changes no setting, so neither may this one."""
    restores = [*positions(own_generators, seeded_on_import=call.is_for_a_page), *settings()]
    try:
        yield
    finally:
        for restore in restores:
            restore()


def _files_of(call: "Call", value: Any) -> dict[str, bytes]:
    encoder = Encoder()
    try:
        tree = encoder.encode(value)
    except RecursionError:
        raise KeepError(f"the result of `{call.name}` contains itself\n{remedies.PLAIN}") from None
    except NotPlain as error:
        where = f" at result{''.join(reversed(error.steps))}" if error.steps else ""
        problem = f"`{call.name}` returned {remedies.kind_of(error.value)}{where}"
        remedy = remedies.to_return(error.value)
        raise KeepError(f"{problem}, which cannot be kept\n{remedy}") from None
    files = {"value.json": json.dumps(tree, separators=(",", ":")).encode()}
    for number, array in enumerate(encoder.arrays):
        buffer = io.BytesIO()
        np.save(buffer, array, allow_pickle=False)
        files[f"{number}.npy"] = buffer.getvalue()
    return files


def _top_name(code: CodeType) -> str:
    return code.co_qualname.partition(".")[0]


def _used(reach: Reach, ran: Ran) -> list[str]:
    """With the functions that ran although no name leads to them, as those in a registry do."""
    counted = None if ran.started_workers else ran.code
    found = (reach.node(label).code for label in reach.used(counted))
    covered = {inner for code in found if code for inner in source.nested(code)}
    strays = {
        f"{namespace['__name__']}:{_top_name(code)}"
        for code, namespace in ran.code.items()
        if code not in covered
        and _top_name(code) in namespace
        and namespace["__name__"] in sys.modules
        and namespace["__name__"] not in imported_by_calls
    }
    return reach.used(counted, sorted(strays))


def _sources(call: "Call", labels: list[str], ran: Ran) -> Iterator[tuple[str, str]]:
    """The modules that only kept calls import are judged by their files, with none imported."""
    names: dict[Path, set[str]] = {}
    for code, namespace in ran.code.items():
        if namespace["__name__"] in imported_by_calls and namespace.get("__file__"):
            names.setdefault(Path(namespace["__file__"]), set()).add(_top_name(code))
    waiting = [*names, *(path for label in labels for path in call.reach.node(label).files)]
    homes = {getattr(m, "__dict__", {}).get("__file__"): m for m in [*sys.modules.values()]}
    done = set()
    while waiting:
        path = waiting.pop()
        if path in done or str(path) not in homes:
            continue
        done.add(path)
        imports = source.imports_in(source.file_tree(path), homes[str(path)].__package__ or "")
        waiting += filter(None, map(source.users_file, imports))
        name = call.project.name(path)
        yield f"{name}:", source.part_digest(path, "")
        for function, is_decorated in source.top_functions(path).items():
            if function in names.get(path, ()) or is_decorated or ran.started_workers:
                yield f"{name}:{function}", source.part_digest(path, function)


def _secret_globals(call: "Call", labels: list[str]) -> dict[str, str]:
    """Their digests could be tried against guesses, and other machines have other values."""
    privacy, secrets = Privacy(call.present), {}
    for label in labels:
        node, (module, _, name) = call.reach.node(label), label.partition(":")
        if type(node.value) is not str or not name:
            continue
        file = getattr(sys.modules.get(module), "__file__", None)
        home = Input(Kind.MODULE, call.project.name(Path(file))) if file else None
        if is_secret_name(name) or (home and not privacy.is_public(home, call.post)):
            secrets[label] = node.fingerprint.exact
    return secrets


def _each_argument(call: "Call") -> dict[str, Fingerprint]:
    return {name: call.new_hasher().fingerprint(value) for name, value in call.given.items()}


def _refuse_unknown(call: "Call", labels: list[str]) -> None:
    for label in labels:
        kind, where = call.reach.node(label).fingerprint.unknown, in_words(label)
        if not kind:
            continue
        for name, fingerprint in _each_argument(call).items() if label == ARGUMENTS else ():
            if fingerprint.unknown:
                kind, where = fingerprint.unknown, f"its argument `{name}`"
        raise KeepError(
            f"`{call.name}` uses {kind} in {where}, whose changes cannot be seen\n"
            "Make it inside the function, from plain data or a file's name."
        )


def _refuse_changes(call: "Call", labels: list[str], given: dict[str, Fingerprint]) -> None:
    """`given` holds each argument as it was before the call."""
    for name, now in _each_argument(call).items():
        if now.exact != given[name].exact:
            _refuse_change(call, f"its argument `{name}`", call.given[name])
    after = call.new_reach()
    for label in labels:
        if label in (FUNCTION, ARGUMENTS):
            continue
        then = call.reach.node(label)
        if after.node(label).fingerprint.exact != then.fingerprint.exact:
            _refuse_change(call, in_words(label), then.value)


def _refuse_change(call: "Call", what: str, value: Any) -> None:
    problem = f"`{call.name}` changed {what} in place"
    raise KeepError(
        f"{problem}, which would not happen when its result is reused\n{remedies.to_do(value)}"
    )
