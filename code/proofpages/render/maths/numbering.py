"""A formula's TeX, with its references, values and number filled in."""

import re
from collections.abc import Callable

from proofpages.posts.model import Formula
from proofpages.posts.sentences import FORMULA_VALUE
from proofpages.render.labels import TEX_LABEL, Labels, labels_of

_ROWS = re.compile(r"\\begin\{(align|alignat|flalign|gather|eqnarray)\*?\}")
_TEX_REFERENCE = re.compile(r"\\(eq)?ref\{([^{}]+)\}")


def filled_in(
    formula: Formula, labels: Labels, number_of: Callable[[str], str], values: list[str]
) -> tuple[str, str | None]:
    """Returns the TeX, and the number of the whole formula unless its rows have their own."""

    def resolved(match: re.Match[str]) -> str:
        number = number_of(match[2])
        return rf"\text{{({number})}}" if match[1] else rf"\text{{{number}}}"

    def row_tag(match: re.Match[str]) -> str:
        number = labels.numbers.get(match[1], ("", ""))[1]
        return rf"\tag{{{number}}}" if by_row and f"{{{number}}}" not in own_tags else ""

    names, by_row = labels_of(formula), bool(_ROWS.search(formula.tex)) and not formula.label
    own_tags = re.findall(r"\\tag\*?(\{[^{}]*\})", formula.tex)
    tex = TEX_LABEL.sub(row_tag, _TEX_REFERENCE.sub(resolved, formula.tex))
    for value in values:
        # In TeX, a comma between digits is followed by a space, and % starts a comment.
        shown = re.sub(r"(?<=\d),(?=\d)", "{,}", value)
        shown = re.sub(r"(?<!\\)%", r"\\%", shown) or r"\ldots"
        tex = FORMULA_VALUE.sub(shown.replace("\\", r"\\"), tex, count=1)
    if names and formula.display and not by_row and not own_tags:
        return tex, labels.numbers.get(names[0], ("", ""))[1]
    return tex, None
