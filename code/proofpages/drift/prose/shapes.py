"""In a post that describes a network, a typed shape of three or more axes has to exist."""

import ast
import math
import re
from collections.abc import Collection, Iterator
from itertools import islice

from proofpages.displays import BARE_HTML
from proofpages.drift.prose.numbers import Axes, Shape, shapes_in, spelled
from proofpages.drift.prose.passages import Passage, passages_of
from proofpages.drift.prose.results import text_of
from proofpages.findings import Finding, Place
from proofpages.html import laid_out
from proofpages.posts.post import Post
from proofpages.run.model import Output, Run, shown
from proofpages.syntax import statements

_OUR_DISPLAYS = 'data-pp-needs="networks"'
_SUMMARY = re.compile(r"Layer \(type.{0,80}Output Shape")  # of Keras and torchinfo
_DESCRIBE = re.compile(
    r"proofpages\.describe\b|from proofpages\S* import (?:\([^)]*|.*)\bdescribe\b"
)
_SAYS_SHAPE = re.compile(r"(?i)shape|size|tensor|output|input|dimension|\bmaps?\b|\bgrid")
_SAYS_OTHER = re.compile(r"(?i)colou?r|\brgb|strides?\b|\baxes\b|permut|transpos|version")
_IN_A_SUM = re.compile(r"\s*(?:[=+/≈]|-\s\d)")
_SIZE_COLUMN = re.compile(r"(?i)dim|size|resolution|spatial|height|output|input")
_NOT_THE_IMAGE = re.compile(r"(?i)kernel|filter|batch|stride|pool|pad|window|field|patch|param")
_CHANNEL_COLUMN = re.compile(r"(?i)channel|depth|filters|maps")
_ARROW = re.compile(r"\s*(?:-+>|[—–→⇒/]|-+|to)\s*")
_SIZE = re.compile(r"(\d{1,9})(?:\s*[×x*]\s*(\d{1,9}))?")
# The nearest shape is looked for among this many, so that the search stays linear.
_MOST_COMPARED = 500
_REMEDY = (
    "Mend it, or compute it with an inline value.\n"
    "If it is no shape of this post's networks, {mark}"
)


def missing_shapes(
    post: Post, run: Run, told: Collection[tuple[Place, str]] = ()
) -> Iterator[Finding]:
    """Returns a finding for each typed shape that no result holds, unless it was `told` of."""
    pairs = zip(post.cells, run.cells, strict=False)
    outputs = [output for cell, result in pairs for output in shown(cell, result)]
    if not _describes_a_network(post, outputs):
        return
    computed = _Computed(post, outputs)
    columns: dict[Passage, tuple[int, int] | None] = {}
    for passage in passages_of(post):
        for shape in shapes_in(passage.text):
            place, typed = passage.place_at(shape.start), passage.text[shape.start : shape.end]
            is_new = (place, typed) not in told
            if is_new and _is_a_shape(passage.text, shape) and not computed.holds(shape.axes):
                problem = f"the typed shape {typed} is in none of this post's results"
                remedy = _REMEDY.format(mark=f"mark it: [{typed}]{{.quoted}}")
                yield Finding(place, problem, remedy, computed.hint(shape.axes))
        if passage.header:
            if passage.header not in columns:
                columns[passage.header] = _size_and_channels(passage.header.text)
            yield from _missing_in_row(passage, columns[passage.header], computed)


def _describes_a_network(post: Post, outputs: list[Output]) -> bool:
    if any(_DESCRIBE.search(cell.code) for cell in post.cells):
        return True
    return any(_OUR_DISPLAYS in x.content or _SUMMARY.search(x.content) for x in outputs)


def _is_a_shape(text: str, shape: Shape) -> bool:
    """Three numbers may also be a product, a colour, or the widths of three layers."""
    before = text[max(0, shape.start - 40) : shape.start]
    if len(shape.axes) < 3:
        return False
    if not shape.listed:
        return not (_IN_A_SUM.match(text, shape.end) or before.rstrip().endswith(("+", "/")))
    near = before + text[shape.end : shape.end + 15]
    if _SAYS_OTHER.search(near):
        return False
    is_square = any(a == b != 1 for a, b in zip(shape.axes, shape.axes[1:], strict=False))
    is_large = max(size or 0 for size in shape.axes) > 9
    return (is_square and is_large) or None in shape.axes or bool(_SAYS_SHAPE.search(near))


def _unbatched(axes: Axes) -> Axes:
    return axes[1:] if len(axes) > 3 and axes[0] in (None, 1) else axes


class _Computed:
    """The shapes that a post shows, and those that its code spells out, such as its input's."""

    def __init__(self, post: Post, outputs: list[Output]) -> None:
        texts = [text_of(output) for output in outputs]
        # A table's folded rows are only in its markup.
        texts += [laid_out(output.content) for output in outputs if output.kind == BARE_HTML]
        self.shown = dict.fromkeys(shape.axes for text in texts for shape in shapes_in(text))
        self.forms: set[Axes] = set()
        for axes in (*self.shown, *_in_code(post)):
            # With or without the batch, and with the channels first or last.
            for form in (axes, axes[1:]):
                self.forms |= {form, form[1:] + form[:1], form[-1:] + form[:-1]}

    def holds(self, axes: Axes) -> bool:
        is_batched = len(axes) > 3 or axes[0] in (None, 1)
        return axes in self.forms or (is_batched and axes[1:] in self.forms)

    def hint(self, axes: Axes) -> str:
        """Names the computed shape that is most like this one."""
        sized = (other for other in islice(self.shown, _MOST_COMPARED) if len(other) > 1)
        nearest = min(sized, key=lambda other: _distance(axes, other), default=None)
        return f"The nearest computed shape is {spelled(nearest)}." if nearest else ""


def _distance(typed: Axes, other: Axes) -> float:
    typed, other = _unbatched(typed), _unbatched(other)
    ratios = (math.log((a or 1) / (b or 1)) for a, b in zip(typed[::-1], other[::-1], strict=False))
    return sum(map(abs, ratios)) + 10 * abs(len(typed) - len(other))


def _in_code(post: Post) -> Iterator[Axes]:
    for statement in (each for cell in post.cells for each in statements(cell.code) or ()):
        for node in ast.walk(statement):
            if isinstance(node, ast.Tuple | ast.List | ast.Call):
                items = node.args if isinstance(node, ast.Call) else node.elts
                sizes = [item.value for item in items if isinstance(item, ast.Constant)]
                if len(sizes) == len(items) > 2 and all(isinstance(x, int | None) for x in sizes):
                    yield tuple(size if isinstance(size, int) else None for size in sizes)


def _cells(row: str) -> list[str]:
    return [cell.strip() for cell in row.strip().removeprefix("|").split("|")]


def _size_and_channels(header: str) -> tuple[int, int] | None:
    """Tables of layers often give an image's side in one column and its channels in another."""
    titles = list(enumerate(_cells(header)))
    channels = [at for at, title in titles if _CHANNEL_COLUMN.search(title)]
    sizes = [at for at, x in titles if _SIZE_COLUMN.search(x) and not _NOT_THE_IMAGE.search(x)]
    sizes = [at for at in sizes if at not in channels]
    return (sizes[0], channels[0]) if len(sizes) == len(channels) == 1 else None


def _missing_in_row(
    row: Passage, columns: tuple[int, int] | None, computed: _Computed
) -> Iterator[Finding]:
    cells = _cells(row.text)
    if not columns or len(cells) <= max(columns):
        return
    sizes, depths = (_ARROW.split(cells[at][:60]) for at in columns)
    if len(sizes) != len(depths):
        sizes, depths = sizes[-1:], depths[-1:]
    for size, depth in zip(sizes, depths, strict=True):
        sides = _SIZE.fullmatch(size)
        if not sides or not re.fullmatch(r"[1-9]\d{0,8}", depth):
            continue
        axes = (int(sides[1]), int(sides[2] or sides[1]), int(depth))
        # A lone number may also be the length of a sequence, or the width of a dense layer.
        is_flat = not sides[2] and (computed.holds(axes[1:]) or axes[0] in (1, axes[2]))
        if not (is_flat or computed.holds(axes)):
            problem = f"this row's shape, {spelled(axes)}, is in none of this post's results"
            remedy = _REMEDY.format(mark="put {.quoted} on the line under the table.")
            yield Finding(row.place_at(0), problem, remedy, computed.hint(axes))
