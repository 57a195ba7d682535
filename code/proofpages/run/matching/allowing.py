"""Whether two outputs say the same, given what their record allows and where they ran."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from proofpages.run.matching.excuses import Terms, is_excused
from proofpages.run.matching.tokens import Reading, read
from proofpages.run.model import STREAMS, Allowance, Output
from proofpages.run.outputs.cleaning import CUT_PATH


@dataclass
class Mismatch:
    """Either output is None if the other has no partner."""

    old: Output | None
    new: Output | None
    # Their readings, and the positions that differ. None if the readings do not line up.
    before: Reading
    after: Reading
    positions: list[int] | None


def by_name(outputs: Iterable[Output]) -> dict[str, Output]:
    """Each output under the name that allowances give it, such as "stdout 2"."""
    named, counts = {}, Counter[str]()
    for output in outputs:
        kind = f"{output.state}: {output.kind}" if output.state else output.kind
        counts[kind] += 1
        named[f"{kind} {counts[kind]}"] = output
    return named


def readings(*outputs: Output | None) -> list[Reading]:
    """The tokens of each. Plots are read by their data only if all of them have it."""
    by_data = all(output.plotted for output in outputs if output)
    return [read(output, by_data=by_data) if output else Reading() for output in outputs]


def mismatches(
    old: list[Output], new: list[Output], allowances: list[Allowance], terms: Terms
) -> list[Mismatch]:
    """Returns each output that differs by more than is allowed."""
    if old == new:
        return []
    allowed = defaultdict(list)
    for allowance in allowances:
        allowed[allowance.output].append(allowance)
    before, after, found = by_name(old), by_name(new), []
    for name in before | after:
        if mismatch := _mismatch(before.get(name), after.get(name), allowed[name], terms):
            found.append(mismatch)
    return found or _other_order(before, after)


def _other_order(before: dict[str, Output], after: dict[str, Output]) -> list[Mismatch]:
    """A mismatch of their names, if the outputs that both have come in another order."""
    if [name for name in before if name in after] == [name for name in after if name in before]:
        return []
    old, new = Output("text/plain", "\n".join(before)), Output("text/plain", "\n".join(after))
    return mismatches([old], [new], [], Terms())


def _mismatch(
    old: Output | None, new: Output | None, allowances: list[Allowance], terms: Terms
) -> Mismatch | None:
    if old == new:
        return None
    optional = {line for allowance in allowances for line in allowance.lines}
    before, after = (reading.without(optional) for reading in readings(old, new))
    # Printed text may be missing, if all of its lines are optional.
    is_printed = all(output.kind in STREAMS for output in (old, new) if output)
    is_missing = not (old and new) and not is_printed
    if is_missing or len(before.tokens) != len(after.tokens):
        return Mismatch(old, new, before, after, None)
    pairs = enumerate(zip(before.tokens, after.tokens, strict=True))
    moved = [at for at, (was, now) in pairs if was.text != now.text]
    # Columns are padded to their widest cell, so spacing counts only where no token has moved.
    if moved:
        positions = unexcused(before, after, moved, allowances, terms)
        return Mismatch(old, new, before, after, positions) if positions else None
    if not allowances and is_spaced_otherwise(before, after):
        return Mismatch(old, new, before, after, None)
    if old and new and terms.same_machine and not terms.same_basis:
        return _other_pixels(old, new)
    return None


def unexcused(
    before: Reading, after: Reading, moved: list[int], allowances: list[Allowance], terms: Terms
) -> list[int]:
    """Returns those of the `moved` positions whose change nothing allows."""
    # A margin covers a whole series, in which there may be timings too. Those come last, and win.
    ordered = sorted(allowances, key=lambda allowance: not allowance.absolute)
    allowed = {at: allowance for allowance in ordered for at in allowance.positions}
    was, now = before.tokens, after.tokens
    return [at for at in moved if not is_excused(was[at], now[at], allowed.get(at), terms)]


def _other_pixels(old: Output, new: Output) -> Mismatch | None:
    """The author may have changed something in a plot that its data does not tell."""
    if not old.plotted or not old.kind.endswith(("png", "jpeg")):
        return None
    before, after = read(old, by_data=False), read(new, by_data=False)
    if before.tokens == after.tokens:
        return None
    return Mismatch(old, new, before, after, [0])


def is_spaced_otherwise(before: Reading, after: Reading) -> bool:
    """Whether two texts with the same tokens are laid out differently."""
    if any(token.text == CUT_PATH or token.hidden for token in before.tokens):
        return False
    return _filled_lines(before) != _filled_lines(after)


def _filled_lines(reading: Reading) -> list[str]:
    """Blank lines do not count, since they come and go with progress bars."""
    return [line.rstrip() for line in reading.lines if line.strip()]
