"""A frozen post is published from its record, for as long as that record is about this post."""

import os
import sys
from bisect import bisect_left
from pathlib import Path

from proofpages.disk import digest
from proofpages.findings import Fault, Finding
from proofpages.posts.post import Post
from proofpages.run.inputs.callers import TOOL
from proofpages.run.inputs.files import MISSING, without_time
from proofpages.run.inputs.kinds import LISTINGS, Frozen, Input, Inputs, Kind, declared
from proofpages.run.inputs.present import Present
from proofpages.run.model import Run
from proofpages.run.store import ledger, records
from proofpages.run.store.records import Record
from proofpages.syntax import meaning

_LARGEST_TEXT = 100_000_000


def frozen_run(post: Post, present: Present, record: Record | None = None) -> Run:
    """The run in the post's record, or in this one. Raises a fault if it no longer holds."""
    remedy = f"On a machine that can run it, run: proofpages accept {post.name}"
    record = record or records.load(present.project, post)
    if record is None:
        remedy += "\nIf you have only renamed it, that moves its record and runs nothing."
        raise Fault.at(post.front.at("freeze"), "this frozen post has no record", remedy)
    run = record.run
    if not record.intact:
        raise Fault.at(post.place, "the record of this frozen post was edited by hand", remedy)
    for cell, result in zip(post.cells, run.cells, strict=False):
        if meaning(cell.code) != result.meaning or cell.inline != result.inline:
            raise Fault.at(cell.place, "this cell changed since the post was frozen", remedy)
    if len(post.cells) != len(run.cells):
        place = post.cells[min(len(run.cells), len(post.cells) - 1)].place
        raise Fault.at(place, "cells were added or removed since the post was frozen", remedy)
    if not records.holds_all_shown(post, run):
        raise Fault.at(post.place, "this post shows output that its record leaves out", remedy)
    outdated = [each for each, same in verdicts(post, run, present).items() if same is False]
    if outdated:
        problems = (f"{each.subject} changed since this post was frozen" for each in outdated)
        raise Fault(*(Finding(post.front.at("freeze"), problem, remedy) for problem in problems))
    return run


def is_all_compared(post: Post, run: Run, present: Present) -> bool:
    """Whether all the code and data behind a frozen post are on this machine to be compared."""
    return None not in verdicts(post, run, present).values()


def verdicts(post: Post, run: Run, present: Present) -> dict[Input, bool | None]:
    """For each input that matters, whether it is the same. None if it is not here."""
    found: dict[Input, bool | None] = {}
    private = Inputs()
    for name in filter(None, run.subjects(Kind.WITHHELD)):
        entry = ledger.look_up(name)
        found[Input(Kind.WITHHELD, name)] = None if entry is None else True
        private |= entry or {}
    return found | input_verdicts(post, run.inputs, private, present)


def input_verdicts(
    post: Post, public: Inputs, private: Inputs, present: Present
) -> dict[Input, bool | None]:
    """The same, for the inputs that a record holds and those that the ledger does."""
    found: dict[Input, bool | None] = {}
    inputs = public | private
    # Proofpages counts as a package, even in its own repository.
    tool = (TOOL, str(present.project.code / "proofpages") + os.sep)
    read = sorted(each.subject for each in inputs if each.kind in (Kind.FILE, Kind.DATABASE))
    for each, then in inputs.items():
        is_dropped = each.kind is Kind.DEPENDS and each not in declared(post)
        is_tool = str(present.path(each.subject)).startswith(tool)
        if each.kind.frozen is Frozen.NOTHING or is_dropped or is_tool:
            continue
        now = each.value(present, post)
        may_be_absent = each.kind.frozen is Frozen.OUTDATES_IF_PRESENT or each in private
        if without_time(now) == without_time(then):
            found[each] = True
        elif may_be_absent and _is_absent(each, now, then, read, present):
            found[each] = None
        else:
            found[each] = _has_other_line_ends(present.path(each.subject), then)
    return found


def _is_absent(used: Input, now: str, then: str, read: list[str], present: Present) -> bool:
    """`read` has the names of the files that the post read, sorted."""
    if used.kind not in LISTINGS or used.kind is Kind.DEPENDS:
        return MISSING in (now, then)
    # A folder may be here with a README, and none of the data that the post read in it.
    start = bisect_left(read, f"{used.subject}/")
    end = bisect_left(read, f"{used.subject}/{chr(sys.maxunicode)}")
    inside = [present.path(name) for name in read[start:end]]
    return now == MISSING or (bool(inside) and not any(map(os.path.exists, inside)))


def _has_other_line_ends(path: Path, then: str) -> bool:
    """Git may change them in a checkout, and nothing else."""
    if not os.path.isfile(path) or path.stat().st_size > _LARGEST_TEXT:
        return False
    unix = path.read_bytes().replace(b"\r\n", b"\n")
    return then in (digest(unix), digest(unix.replace(b"\n", b"\r\n")))
