"""A post as its author sees it under `serve`. Cells that have yet to run keep their old outputs."""

from difflib import SequenceMatcher
from typing import Any

from proofpages.findings import Fault, Finding
from proofpages.posts.model import Cell, Formula
from proofpages.posts.post import Post
from proofpages.render.article import Article
from proofpages.render.outputs.panels import Panels
from proofpages.render.renderer import Renderer
from proofpages.run.model import CellRun

# In the page itself, so that it holds even under a server that adds nothing to its pages.
_DIMMED = 'class="pp-old" style="opacity: 0.45"'


def old_results(post: Post, old: list[CellRun]) -> dict[Cell, CellRun]:
    """Returns for each cell what it showed before, or what the cell in its place did."""
    found: dict[Cell, CellRun] = {}
    for inline in (False, True):
        cells = [cell for cell in post.cells if cell.inline == inline]
        results = [result for result in old if result.inline == inline]
        matcher = SequenceMatcher(None, [r.code for r in results], [c.code for c in cells], False)
        for _, start, end, first, last in matcher.get_opcodes():
            found.update(zip(cells[first:last], results[start:end], strict=False))
    return found


class _Dimming(Panels):
    pending: dict[Cell, int]

    def blocks(self, cell: Cell, *more: Any, is_final: bool) -> list[str]:
        if cell not in self.pending:
            return super().blocks(cell, *more, is_final=is_final)
        opening = self.article.block(f'<div {_DIMMED} data-pp-cell="{self.pending[cell]}">')
        try:
            blocks = super().blocks(cell, *more, is_final=is_final)
        except Fault:  # The old outputs need not fit the new captions.
            blocks = super().blocks(cell, *more, is_final=False)
        return [opening, *blocks, self.article.block("</div>")]


class ServedRenderer(Renderer):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        # The cells with no new result, and their numbers.
        self.pending: dict[Cell, int] = {}
        self.at_cells: dict[Cell, list[Finding]] = {}

    def show_old(self, new: list[CellRun], old: list[CellRun]) -> None:
        """Give the first cells their `new` results, and the rest their `old` ones, dimmed."""
        cells = self.post.cells
        self.results = old_results(self.post, old) | dict(zip(cells, new, strict=False))
        self.pending = {cell: at for at, cell in enumerate(cells) if at >= len(new)}
        self.panels = _Dimming(self.article, self.labels)
        self.panels.pending = self.pending

    def render(self, problems: tuple[Finding, ...] = ()) -> Article:
        ahead = []
        for finding in problems:
            if cell := self._cell_with_option(finding):
                self.at_cells.setdefault(cell, []).append(finding)
            else:
                ahead.append(finding)
        article = super().render(tuple(ahead))
        article.findings = list(dict.fromkeys(article.findings))
        return article

    def _cell_with_option(self, finding: Finding) -> Cell | None:
        for cell in self.post.all(Cell):
            is_near = cell.place.cell == finding.place.cell and not cell.inline
            if is_near and cell.place <= finding.place < cell.code_place:
                return cell
        return None

    def _failure(self, cell: Cell) -> list[str]:
        return [*map(self._problem, self.at_cells.pop(cell, [])), *super()._failure(cell)]

    def _value(self, cell: Cell) -> str:
        words = super()._value(cell)
        if cell not in self.pending or "\n" in words:
            return words
        waiting = "" if cell in self.results else "…"
        opening, closing = self.article.inline(f"<span {_DIMMED}>"), self.article.inline("</span>")
        return f"{opening}{words}{waiting}{closing}"

    def _formula(self, formula: Formula) -> str:
        """TeX has no place for the error of a value inside it, so that follows the formula."""
        values = (part for part in formula.inner if isinstance(part, Cell))
        return super()._formula(formula) + "".join(x for v in values for x in self._failure(v))
