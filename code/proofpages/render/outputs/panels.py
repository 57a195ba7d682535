"""A cell's outputs with their captions, in the columns and rows that its options ask for."""

from dataclasses import dataclass

from proofpages.findings import Fault, counted
from proofpages.posts.attributes import Attributes
from proofpages.posts.model import Cell
from proofpages.posts.options import Options
from proofpages.render.article import Article
from proofpages.render.frames import framed, laid_out, opening_tag, wrapped
from proofpages.render.labels import Labels


@dataclass
class Shown:
    """One output as blocks of an article."""

    blocks: list[str]
    # "fig" for a picture or chart, "tbl" for a table, "text" for what was printed, or else "".
    kind: str


def column_of(options: Options, kind: str) -> str:
    """Returns the column for an output of this kind."""
    return {"fig": options.fig_column, "tbl": options.tbl_column}.get(kind) or options.column


def captionable(kinds: list[str], options: Options) -> list[int]:
    """Returns which of the outputs the entries of a list of captions belong to."""
    wanted = [at for at, kind in enumerate(kinds) if kind == options.float_kind]
    if len(wanted) >= max(len(options.listed_captions), 1):
        return wanted
    return [at for at, kind in enumerate(kinds) if kind != "text"]


class Panels:
    def __init__(self, article: Article, labels: Labels) -> None:
        self.article, self.labels = article, labels

    def blocks(
        self, cell: Cell, outputs: list[Shown], caption: str, listed: list[str], *, is_final: bool
    ) -> list[str]:
        """Returns the blocks. `listed` has a caption for each output, and `caption` is for all."""
        options = cell.options
        outputs = self._with_renderings(outputs, options)
        if is_final and (listed or options.has_subcaptions or options.has_layout):
            blocks = self._panel(cell, outputs, caption, listed)
        elif caption or cell.label or options.tbl_colwidths is not True:
            blocks = self._frame(cell, caption, [b for each in outputs for b in each.blocks])
        else:
            blocks = [b for each in outputs for b in self._placed(each, options)]
        if options.classes and blocks:
            classes = Attributes(tuple(name.lstrip(".") for name in options.classes.split()))
            return wrapped(self.article, opening_tag("div", attributes=classes), blocks)
        return blocks

    def _placed(self, output: Shown, options: Options) -> list[str]:
        classes = ["pp-margin"] if column_of(options, output.kind) == "margin" else []
        if output.kind == "fig" and options.fig_align in ("left", "right"):
            classes.append(f"pp-align-{options.fig_align}")
        if not classes:
            return output.blocks
        return wrapped(self.article, opening_tag("div", *classes), output.blocks)

    def _frame(
        self,
        cell: Cell,
        caption: str,
        body: list[str],
        label: str | None = None,
        *,
        inside: bool = False,
    ) -> list[str]:
        options, kind = cell.options, cell.options.float_kind
        in_margin = column_of(options, kind) == "margin" and not inside
        return framed(
            self.article,
            self.labels,
            cell.label if label is None else label,
            caption,
            body,
            kind=kind,
            options=options,
            column="margin" if in_margin else "",
        )

    def _with_renderings(self, outputs: list[Shown], options: Options) -> list[Shown]:
        """The displays for all of `renderings` become one, which follows the theme."""
        schemes, joined = options.renderings, list[Shown]()
        displays = sum(output.kind != "text" for output in outputs)
        if len(schemes) < 2 or displays < len(schemes):
            return outputs
        count, first = 0, Shown([], "")
        for output in outputs:
            if output.kind == "text" or count >= displays - displays % len(schemes):
                joined.append(output)
                continue
            if count % len(schemes) == 0:
                joined.append(first := Shown([], output.kind))
            opening = opening_tag("div", f"pp-{schemes[count % len(schemes)]}-content")
            first.blocks += wrapped(self.article, opening, output.blocks)
            count += 1
        return joined

    def _panel(
        self, cell: Cell, outputs: list[Shown], caption: str, listed: list[str]
    ) -> list[str]:
        options = cell.options
        chosen = captionable([output.kind for output in outputs], options)
        if len(chosen) < len(listed):
            problem = (
                f"this cell has {len(listed)} captions, and shows {counted(len(chosen), 'output')}"
            )
            remedy = "Give one caption for each picture or table. A plot with subplots is one."
            raise Fault.at(cell.place, problem, remedy)
        is_whole = options.has_subcaptions or not listed
        for number, at in enumerate(chosen):
            if number < len(listed) or options.has_subcaptions:
                label = f"{cell.label}-{number + 1}" if cell.label else ""
                own = "".join(listed[number : number + 1])
                inside = is_whole or options.has_layout
                outputs[at].blocks = self._frame(
                    cell, own, outputs[at].blocks, label, inside=inside
                )
        items, above = [output.blocks for output in outputs], []
        if (options.has_layout or is_whole) and any(output.kind != "text" for output in outputs):
            # What was printed stands above the panel.
            items = [output.blocks for output in outputs if output.kind != "text"]
            above = [b for output in outputs if output.kind == "text" for b in output.blocks]
        has_frame = is_whole and bool(caption or cell.label)
        body = [block for item in items for block in item]
        if options.has_layout:
            column = column_of(options, options.float_kind)
            body = laid_out(
                self.article, items, options, "" if has_frame and column == "margin" else column
            )
        if has_frame:
            body = self._frame(cell, caption, body)
        elif cell.label:
            body = wrapped(self.article, opening_tag("div", label=cell.label), body)
        return [*above, *body]
