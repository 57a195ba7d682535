"""A whole run beside its record: which cells belong together, and on what terms they compare."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from difflib import SequenceMatcher
from functools import cached_property
from itertools import zip_longest

from proofpages.disk import write_atomically
from proofpages.findings import Fault
from proofpages.posts.model import Cell
from proofpages.posts.post import Post
from proofpages.run.claims import stopped_early
from proofpages.run.inputs.journal import NETWORK
from proofpages.run.inputs.kinds import Input, Kind
from proofpages.run.inputs.present import UNSET, Present
from proofpages.run.matching import machine
from proofpages.run.matching.allowing import Mismatch, mismatches
from proofpages.run.matching.excuses import ARITHMETIC, Terms
from proofpages.run.model import CellRun, Output, Run, is_binary, shown
from proofpages.run.plotted import picture_key
from proofpages.run.saved import as_output, writer_of
from proofpages.run.store import format1, records
from proofpages.run.store.frozen import verdicts
from proofpages.run.store.records import Record

# The least and the most that numbers which stood still in a sensitive post may move.
_LEAST_SPREAD, _MOST_SPREAD = 0.01, 0.05


def paired(old: list[CellRun], new: list[CellRun]) -> Iterator[tuple[int | None, int | None]]:
    """Cells matched by their code, so that adding one does not put all the later ones out."""
    if [cell.code for cell in old] == [cell.code for cell in new]:
        yield from ((at, at) for at in range(len(new)))
        return
    then, now = [cell.meaning for cell in old], [cell.meaning for cell in new]
    stretches = SequenceMatcher(None, then, now, autojunk=False).get_opcodes()
    for _, old_start, old_end, new_start, new_end in stretches:
        before, after = list(range(old_start, old_end)), list(range(new_start, new_end))
        if len(before) != len(after):  # A cell was split or joined: follow the outputs.
            yield from ((None, at) for at in after if not new[at].outputs)
            before = [at for at in before if old[at].outputs]
            after = [at for at in after if new[at].outputs]
        yield from zip_longest(before, after)


class Comparison:
    def __init__(self, post: Post, record: Record, run: Run, present: Present) -> None:
        self.post, self.record, self.run, self.present = post, record, run, present

    def cell(self, was: int | None, now: int) -> list[Mismatch]:
        """How what readers see of a cell differs from the recorded one."""
        cell = self.post.cells[now]
        earlier = CellRun("") if was is None else self.record.run.cells[was]
        old, new = shown(cell, earlier), shown(cell, self.run.cells[now])
        if not cell.options.compare or old == new:
            return []
        if self.record.format == 1:
            old, new = format1.comparable(old, new)
        terms = self._terms(cell, self.is_as_recorded(was, now))
        return mismatches(old, new, earlier.varies, terms)

    def saved(self, name: str, new: Output) -> list[Mismatch]:
        """The same for a file that the post saves."""
        cell, old = writer_of(name, self.post), self.record.saved.get(name)
        if not cell.options.compare or old == new:
            return []
        terms = self._terms(cell, self.is_all_as_recorded)
        allowances = self.record.saved_varies.get(name, [])
        return mismatches([old] if old else [], [new], allowances, terms)

    def is_as_recorded(self, was: int | None, now: int) -> bool:
        """Whether a cell, the cells above it and the post's modules and data are unchanged."""
        if was is None or self.record.run.cells[was].meaning != self.run.cells[now].meaning:
            return False
        return now < self._first_changed and self.are_inputs_as_recorded

    @property
    def is_all_as_recorded(self) -> bool:
        return self._first_changed >= len(self.run.cells) and self.are_inputs_as_recorded

    @cached_property
    def _first_changed(self) -> int:
        """The number of that cell. Inline values are taken to change nothing for those below."""
        old = (cell for cell in self.record.run.cells if not cell.inline)
        for at, cell in enumerate(self.run.cells):
            if cell.inline:
                continue
            earlier = next(old, None)
            if earlier is None:
                return at
            if earlier.code != cell.code and earlier.meaning != cell.meaning:
                return at
        return len(self.run.cells)

    @cached_property
    def _verdicts(self) -> dict[Input, bool | None]:
        """Whether each module and file is as recorded. None if it is not here."""
        found = {}
        for each, is_same in verdicts(self.post, self.record.run, self.present).items():
            # What posts write is judged as their output, and may differ in its last digits.
            if is_same or not self.present.files.writer(self.present.path(each.subject)):
                found[each] = is_same
        return found

    @cached_property
    def are_inputs_as_recorded(self) -> bool:
        return self.record.intact and False not in self._verdicts.values()

    @property
    def what_changed(self) -> str:
        """The code and data that are not as recorded, in words."""
        lines = [each.change for each, is_same in self._verdicts.items() if is_same is False]
        if self._first_changed < len(self.post.cells):
            lines.append(f"the cell at {self.post.cells[self._first_changed].place} changed")
        return "\n".join(lines)

    @cached_property
    def _same_packages(self) -> bool:
        old, new = self.record.run.inputs, self.run.inputs
        packages = [each for each in old.keys() & new.keys() if each.kind is Kind.PACKAGE]
        return all(old[each] == new[each] for each in packages)

    @property
    def is_same_machine(self) -> bool:
        python = Input(Kind.PYTHON)
        same_python = self.record.run.inputs.get(python) == self.run.inputs.get(python)
        return self.record.run.machine == self.run.machine and same_python and self._same_packages

    @cached_property
    def _is_all_else_known(self) -> bool:
        """Whether the record tells of all that the post uses, so that none can have changed."""
        values = [*self.record.run.inputs.items(), *self.run.inputs.items()]
        for each, value in values:
            is_variable = each.kind in (Kind.VARIABLE, Kind.ENVIRONMENT) and value != UNSET
            if is_variable and not machine.SETTING.fullmatch(each.subject):
                return False
        if self.record.run.inputs.get(Input(Kind.WITHHELD)) == records.PRIVATE_DATA:
            return False
        return None not in self._verdicts.values() and NETWORK not in self.run.subjects(Kind.UNSEEN)

    @cached_property
    def _spread(self) -> float:
        """The share by which any number of a sensitive post may move. 0 for any other post."""
        margins = [each for each in self.record.allowances if each.what == ARITHMETIC]
        # One with neither a share nor room for a count is for leftovers of rounding.
        shares = [each.relative for each in margins if each.relative or each.absolute >= 1]
        if not shares:
            return 0
        return min(max(*shares, _LEAST_SPREAD), _MOST_SPREAD)

    def _terms(self, cell: Cell, same_basis: bool) -> Terms:
        # Format 1 allowed this much on any machine.
        is_known = self.record.format == 1 or (self._same_packages and self._is_all_else_known)
        return Terms(
            same_machine=self.is_same_machine,
            same_basis=same_basis,
            only_machine=same_basis and is_known,
            spread=self._spread,
            tolerance=cell.options.tolerance,
        )


def as_accepted(post: Post, run: Run, present: Present, record: Record | None = None) -> Run:
    """The run, with the record's version of each output that says the same as its own.

    A cell whose code or data has changed keeps its own output: it may have become faster.
    """
    with suppress(Fault):  # The gate reports a damaged record.
        record = record or records.load(present.project, post)
    if not record or stopped_early(run):
        return run
    comparison, cells = Comparison(post, record, run, present), list(run.cells)
    for was, now in paired(record.run.cells, run.cells):
        if was is not None and now is not None and _shows_record(comparison, was, now):
            earlier = record.run.cells[was]
            cells[now] = replace(cells[now], outputs=earlier.outputs, withheld=earlier.withheld)
    for name in record.saved.keys() & set(run.made):
        _put_back(name, comparison)
    if cells == run.cells:
        return run
    return replace(run, cells=cells, fresh=run)


def _shows_record(comparison: Comparison, was: int, now: int) -> bool:
    """Whether a cell's output differs from the recorded one, and only by what is allowed."""
    cell, record = comparison.post.cells[now], comparison.record
    earlier, fresh = record.run.cells[was], comparison.run.cells[now]
    if not cell.options.compare or shown(cell, earlier) == shown(cell, fresh):
        return False
    # Format 1 has no scripts, so its version would lack the charts that they draw.
    if record.format == 1 and format1.left_out(fresh.outputs):
        return False
    return comparison.is_as_recorded(was, now) and not comparison.cell(was, now)


def _put_back(name: str, comparison: Comparison) -> None:
    """The site publishes a saved file from the disk, so the record's version has to be there."""
    post, run, present = comparison.post, comparison.run, comparison.present
    recorded, path = comparison.record.saved[name], present.path(name)
    if not _is_whole(recorded) or not writer_of(name, post).options.compare:
        return
    fresh = as_output(name, path.read_bytes(), run.plots)
    if fresh.content == recorded.content or not comparison.is_all_as_recorded:
        return
    if not comparison.saved(name, fresh):
        write_atomically(path, recorded.data)
        present.files.note_written([str(path)], post.name)
        run.inputs[Input(Kind.MADE, name)] = present.files.digest(path)
        run.plots[picture_key(recorded.data)] = recorded.plotted


def _is_whole(saved: Output) -> bool:
    """Whether the file can be written again from this. Plain text may be only its digest."""
    if is_binary(saved.kind):
        return True
    return saved.kind != "text/plain" and "\N{REPLACEMENT CHARACTER}" not in saved.content
