"""The files that a kept function read: noted like a post's, and judged like a frozen post's."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path

from proofpages.disk import digest
from proofpages.posts.post import Post
from proofpages.run.inputs.files import MISSING, without_time
from proofpages.run.inputs.journal import Act, Seen
from proofpages.run.inputs.kinds import WRITES, Frozen, Input, Inputs, Kind, declared
from proofpages.run.inputs.present import AMBIENT, Present
from proofpages.run.inputs.privacy import Privacy, is_secret_name
from proofpages.run.kept.code import part_digest
from proofpages.run.kept.entries import Entry
from proofpages.run.kernels.preload import Forecast
from proofpages.run.model import Run
from proofpages.run.store import encoding, ledger
from proofpages.run.store.frozen import input_verdicts

# Besides those that matter to a frozen post.
_ALSO = (Kind.EXISTS,)
_ARITHMETIC = ("OMP_", "MKL_", "OPENBLAS_", "ATEN_", "ONEDNN_", "NPY_", "TF_ENABLE_", "XLA_")
# In the ledger, this stands for the set-up of the machine.
_SET_UP = Input(Kind.PYTHON)


def _set_up(present: Present) -> str:
    variables = sorted(item for item in os.environ.items() if item[0].startswith(_ARITHMETIC))
    versions = sorted((name, version) for name, (version, _) in present.packages.items())
    return digest(repr([variables, versions, sys.version, os.environ.get("CUDA_VISIBLE_DEVICES")]))


def private_part(entry: Entry) -> Inputs:
    """Returns what the ledger holds for an entry: nothing, on any other machine."""
    return ledger.look_up(entry.ledger) or {}


def is_from_elsewhere(entry: Entry, present: Present) -> bool:
    """Whether it was computed on another machine, or with other packages or arithmetic."""
    return private_part(entry).get(_SET_UP) != _set_up(present)


def note_files(
    entry: Entry,
    seen: Seen,
    texts: Iterable[str],
    post: Post,
    present: Present,
    started: int,
    secrets: Inputs,
) -> None:
    """Fill in what a call read and wrote.

    `texts` are the strings in its code and arguments. `secrets` go to the ledger as they are.
    """
    from proofpages.run.inputs.noting import note_inputs

    run, privacy = Run(), Privacy(present)
    note_inputs(run, post, Forecast(strings=set(texts)), seen, present.files, started)
    # Imported code counts function by function.
    loaded = {getattr(module, "__dict__", {}).get("__file__") for module in [*sys.modules.values()]}
    saw_all = seen[Act.TRACED] and not run.subjects(Kind.UNSEEN)
    public, private = Inputs(), Inputs()
    for each, value in run.inputs.items():
        is_imported = each.kind is Kind.MODULE and str(present.path(each.subject)) in loaded
        is_free = each.kind.frozen is Frozen.NOTHING and each.kind not in _ALSO
        # Native libraries look for their plugins in folders that do not exist.
        is_free |= each.kind is Kind.GLOB and value == MISSING and not seen[Act.GLOBBED]
        if is_free or (is_imported and not seen[Act.EXECUTED]):
            continue
        if each.kind is not Kind.DEPENDS or not saw_all:
            (public if privacy.is_public(each, post) else private)[each] = value
    entry.has_private_inputs = bool(private)
    entry.inputs = encoding.inputs_to_json({e: without_time(v) for e, v in public.items()})
    entry.folder = present.project.name(Path.cwd()) if public or private else ""
    entry.wrote = [name for name in run.subjects(*WRITES) if not os.path.isabs(name)]
    # A huge file is known by its time too, which means nothing on another machine.
    private |= {each: value for each, value in public.items() if value != without_time(value)}
    for name in seen[Act.READ_VARIABLE]:
        if not AMBIENT.fullmatch(name) and not is_secret_name(name):
            private[Input(Kind.VARIABLE, name)] = _variable(name)
    private |= secrets
    private[_SET_UP] = _set_up(present)
    try:
        entry.ledger = ledger.keep(dict(sorted(private.items(), key=str)))
    except OSError:
        if len(private) > 1:
            raise


def _variable(name: str) -> str:
    return digest(os.environ[name]) if name in os.environ else MISSING


def outdated_by(entry: Entry, post: Post, present: Present) -> str:
    """Returns what has changed on disk since the result was computed, in words, if anything has.

    Data that is not on this machine has not changed.
    """
    for part, then in entry.sources.items():
        name, _, function = part.rpartition(":")
        if part_digest(present.path(name), function) != then:
            return f"`{function}` in {name} changed" if function else f"{name} changed"
    private = private_part(entry)
    inputs = encoding.inputs_from_json(entry.inputs) | private
    for each, verdict in _verdicts(entry, post, present).items():
        if verdict is False:
            return each.change
    for each, then in inputs.items():
        if each.kind is Kind.VARIABLE and _variable(each.subject) != then:
            return each.change
        is_dropped = each.kind is Kind.DEPENDS and each not in declared(post)
        if is_dropped or (each.kind.frozen is Frozen.NOTHING and each.kind not in _ALSO):
            continue
        if each.kind is not Kind.KEPT and each.value(present, post) not in (MISSING, then):
            is_huge = each in private and then != without_time(then)
            if then == MISSING or is_huge:
                return each.change
    return ""


def _verdicts(entry: Entry, post: Post, present: Present) -> dict[Input, bool | None]:
    private = {e: v for e, v in private_part(entry).items() if e.kind is not Kind.KEPT}
    return input_verdicts(post, encoding.inputs_from_json(entry.inputs), private, present)


def is_all_compared(entry: Entry, post: Post, present: Present) -> bool:
    """Whether all that the function read is on this machine to be compared."""
    is_lost = entry.has_private_inputs and not private_part(entry)
    return not is_lost and None not in _verdicts(entry, post, present).values()
