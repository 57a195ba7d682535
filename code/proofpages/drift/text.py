"""Comparing text: exact for integers and words, tolerant for floats, blind to what must vary."""

import math
import re
from difflib import unified_diff
from itertools import islice

from proofpages.run.cleaning import ESCAPE

_UNIT = r"(?:[nuµμm]?s|secs?|seconds?|min|minutes?)"
_TIME = rf"(?<![\w.])(?:\d+ ?(?:h|min) )*\d+(?:\.\d+)?(?:e-\d+)? ?{_UNIT}\b"
_TIMING = re.compile(
    r"(?i)\b(took|elapsed|wall time|cpu times?|run ?time|duration|eta|per loop|time(?= ?[:=])"
    r"|time taken|\w+ing time|(?:done|finished|completed|trained|ran|loaded|built) in)\b"
)
_VOLATILE = [
    (re.compile(pattern), name)
    for pattern, name in (
        (r"\bat 0x[0-9a-fA-F]{4,}|\b0x[0-9a-f]{12}\b", "<address>"),
        (r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b", "<id>"),
        (r"(/tmp/|\bT/)(?:tmp|pytest-|proofpages-)[\w-]+", r"\1<temporary>"),
        (r"((?:site-packages|\bpython)/[\w./-]+\.py)(?::|\", line )\d+", r"\1"),
        (r"\(mean ± std\. dev\. of \d+ runs?, [\d,]+ loops? each\)", ""),
        # tqdm, and Keras with or without its bar.
        (r"\d+%\|[^|\n]*\|", "<bar>"),
        (r"\[[\d:]+(?:<[\d:?]+)?, *[\d.?]+ ?[kMG]?(?:\w+/s|s/\w+)", "[<timing>"),
        (r"[━█]{10,}|\[=+>?\.*\]", "<bar>"),
        (r"(?:(?:\d+s|[\d:]+)(?: - | ))?\d+ ?[mu]?s/(?:step|epoch|sample)", "<timing>"),
    )
]
_FLOAT = re.compile(
    r"(?<![\w.])([-+]?(?:\d+\.\d*|\.\d+|\d+(?=[eE][-+]\d))(?:[eE][-+]?\d+)?)(?![\d]|\.\d)"
)
# The rounding error of float32 results near 1 stays below this.
_NOISE = 1e-5
_DIFF_LINES, _DIFF_WIDTH = 40, 240


def steady(text: str) -> str:
    """`text` with names in place of timings, addresses, progress bars and generated ids."""
    lines = []
    for line in ESCAPE.sub("", text).split("\n"):
        if _TIMING.search(line):
            line = re.sub(_TIME, "<timing>", line)
        lines.append(line.rstrip())
    text = "\n".join(lines).strip("\n")
    for pattern, name in _VOLATILE:
        text = pattern.sub(name, text)
    return text


def _last_digit(number: str) -> tuple[float, int]:
    """The worth of the last digit printed, and how many digits are significant."""
    digits, _, exponent = number.lower().lstrip("+-").partition("e")
    place = int(exponent or 0) - len(digits.partition(".")[2])
    return 10.0 ** max(-300, min(place, 300)), len(digits.replace(".", "").lstrip("0"))


def _close(one: str, other: str, tolerance: float, drawn: bool) -> bool:
    a, b = float(one), float(other)
    if math.isclose(a, b, rel_tol=tolerance):
        return True
    if not tolerance:
        return False
    (step, digits), (other_step, other_digits) = _last_digit(one), _last_digit(other)
    # Rounding can tip the last digit. With few digits shown, though, that digit is the result.
    step, digits = min(step, other_step), max(digits, other_digits)
    if (digits >= 4 or drawn) and "e" not in one and abs(a - b) <= step * 1.001:
        return True
    # What is left of a difference that should be zero has many digits; a setting of 1e-8 has one.
    return digits >= 6 and max(abs(a), abs(b)) < _NOISE and _is_rounding_error(a, b)


def _is_rounding_error(*numbers: float) -> bool:
    """Whether each is a small multiple of a power of two, as what is left of a subtraction is."""
    mantissas = (math.frexp(abs(number))[0] * 64 for number in numbers)
    return all(abs(mantissa - round(mantissa)) < 1e-3 for mantissa in mantissas)


def same_line(one: str, other: str, tolerance: float, drawn: bool = False) -> bool:
    if one == other:
        return True
    left, right = _FLOAT.split(one), _FLOAT.split(other)
    if len(left) != len(right):
        return False
    # Columns are padded to their widest number, so spacing follows the digits.
    if any(a.split() != b.split() for a, b in zip(left[::2], right[::2], strict=True)):
        return False
    numbers = zip(left[1::2], right[1::2], strict=True)
    return len(left) > 1 and all(_close(a, b, tolerance, drawn) for a, b in numbers)


def same_text(one: str, other: str, tolerance: float, drawn: bool = False) -> bool:
    """`drawn` is for coordinates in markup, whose last digit nobody reads."""
    left, right = one.split("\n"), other.split("\n")
    pairs = zip(left, right, strict=False)
    if len(left) == len(right) and all(same_line(a, b, tolerance, drawn) for a, b in pairs):
        return True
    # With other digits, an array wraps elsewhere and a table's header is padded otherwise.
    floats_differ = _FLOAT.findall(one) != _FLOAT.findall(other)
    return floats_differ and same_line(one, other, tolerance, drawn)


def diff(old: str, new: str, tolerance: float = 0) -> str:
    """The lines that really changed, marked - and +."""
    before, after = old.split("\n") if old else [], new.split("\n") if new else []
    if len(before) == len(after):
        pairs = [
            (a, b) for a, b in zip(before, after, strict=True) if not same_line(a, b, tolerance)
        ]
        lines = [f"- {a}" for a, _ in pairs[: _DIFF_LINES // 2]]
        lines += [f"+ {b}" for _, b in pairs[: _DIFF_LINES // 2]]
        more = len(pairs) > _DIFF_LINES // 2
    else:
        start = next((n for n, (a, b) in enumerate(zip(before, after, strict=False)) if a != b), 0)
        # Comparing is quadratic, and nobody reads further than this.
        found = unified_diff(before[start : start + 2000], after[start : start + 2000], n=0)
        changed = (f"{x[0]} {x[1:]}" for x in islice(found, 2, None) if not x.startswith("@@"))
        lines = list(islice(changed, _DIFF_LINES + 1))
        more = bool(lines[_DIFF_LINES:])
    cut = [x if len(x) <= _DIFF_WIDTH else f"{x[:_DIFF_WIDTH]}…" for x in lines[:_DIFF_LINES]]
    return "\n".join([*cut, "… and more"] if more else cut)
