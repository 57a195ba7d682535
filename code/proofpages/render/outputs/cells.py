"""A cell's code and each of its outputs, as blocks of an article."""

import re
from collections.abc import Callable
from html import escape

from proofpages.findings import Finding
from proofpages.html import select, spliced
from proofpages.memo import Memo
from proofpages.posts.attributes import css_length
from proofpages.posts.claims import without_marks
from proofpages.posts.model import Cell, captions
from proofpages.posts.options import Captions, Options
from proofpages.posts.titles import plain_words
from proofpages.render.article import Article
from proofpages.render.code import UNCHECKED, code_block, folded
from proofpages.render.frames import column_classes
from proofpages.render.outputs.charts import CHARTS
from proofpages.render.outputs.display import output_html
from proofpages.render.outputs.panels import Shown, captionable, column_of
from proofpages.render.outputs.states import Explored, explorer_blocks, gathered
from proofpages.run.model import Output

_ECHO_LINE = re.compile(r"(?m)^.*\| *echo: *fenced *\n?")


def problem_html(finding: Finding) -> str:
    text = f"<pre><samp>{escape(str(finding))}</samp></pre>"
    return f'<div class="pp-problem" role="alert" data-pp-needs="cells">{text}</div>'


def code_html(memo: Memo, cell: Cell) -> str:
    """Returns the cell's code, or "" if readers do not get it."""
    options = cell.options
    if not options.echo or not options.include or not cell.code:
        return ""
    code = cell.code
    if options.echo == "fenced":
        lines = [f"```{{{cell.language}}}", _ECHO_LINE.sub("", cell.header).strip(), code, "```"]
        code = "\n".join(filter(None, lines))
    html = code_block(memo, cell, code, cell.language)
    if options.echo == "fenced":  # The fence is not the language's, and no error either.
        html = html.replace('<span class="err">', "<span>")
    label = "" if options.eval else UNCHECKED
    return f'{label}<div class="pp-cell" data-pp-needs="cells">{html}</div>'


def _is_markdown(output: Output, options: Options) -> bool:
    return output.kind == "text/markdown" or (output.kind, options.output) == ("stdout", "asis")


def _kind(output: Output, options: Options) -> str:
    if isinstance(output, Explored):
        inside = {_kind(each, options) for state in output.states.values() for each in state}
        return next((kind for kind in ("fig", "tbl") if kind in inside), "")
    if output.kind.startswith("image/") or output.kind in CHARTS:
        return "fig"
    if _is_markdown(output, options):
        return "tbl" if re.search(r"-:? *\||\| *:?-", output.content) else ""
    if output.kind in ("stdout", "stderr", "error", "text/plain"):
        return "text"
    return "tbl" if "<table" in output.content else ""


def _entry(given: Captions, number: int | None) -> str:
    """What an option says of one output, whether it is one text or a list."""
    if isinstance(given, str):
        return given
    return "" if number is None else "".join(given[number : number + 1])


def shown_outputs(
    article: Article,
    cell: Cell,
    outputs: list[Output],
    markdown: Callable[[str], str],
    latex: Callable[[str], str],
) -> list[Shown]:
    """Returns the outputs as blocks, still without their captions."""

    def blocks_of(output: Output) -> list[str]:
        return shown_outputs(article, cell, [output], markdown, latex)[0].blocks

    options, outputs = cell.options, gathered(outputs)
    kinds = [_kind(output, options) for output in outputs]
    # The light and dark renderings of a picture share its entry in a list.
    each = len(options.renderings) or 1
    numbers = {at: count // each for count, at in enumerate(captionable(kinds, options))}
    listed = tuple(plain_words(caption.inner) for caption in captions(cell, "listed"))
    shown = []
    for at, (output, kind) in enumerate(zip(outputs, kinds, strict=True)):
        if isinstance(output, Explored):
            shown.append(Shown(explorer_blocks(output, article, blocks_of), kind))
            continue
        if _is_markdown(output, options):
            shown.append(Shown([output.content], kind))
            continue
        alt = without_marks(_entry(options.fig_alt, numbers.get(at))) or _entry(
            listed, numbers.get(at)
        )
        alt = alt or plain_words(captions(cell, "caption")) or "A picture that the code draws"
        html = output_html(output, article, alt, latex)
        if output.kind.startswith("image/"):
            html = _picture(html, options, _entry(options.fig_link, numbers.get(at)))
        shown.append(Shown([article.block(_output(html, options, kind))], kind))
    typed = [at for at, output in enumerate(outputs) if _is_markdown(output, options)]
    if any(":::" in outputs[at].content for at in typed):
        # A block that one output opens may hold the next ones.
        blocks = (block for each in shown for block in each.blocks)
        return [Shown([markdown("\n\n".join(blocks))], "")]
    for at in typed:
        shown[at].blocks = [markdown(outputs[at].content)]
    return shown


def _picture(html: str, options: Options, address: str) -> str:
    sides = {"width": options.out_width, "height": options.out_height}
    if any(sides.values()):
        style = "; ".join(
            f"{side}: {css_length(str(size or 'auto'))}" for side, size in sides.items()
        )
        html = spliced(html, [picture.setting("style", style) for picture in select(html, "img")])
    return f'<a href="{escape(address)}">{html}</a>' if address else html


def _output(html: str, options: Options, kind: str) -> str:
    html = folded("Output", html) if options.output_fold else html
    # What goes in the margin is put there whole, with its caption.
    wide = column_classes(column_of(options, kind)).replace("pp-margin", "")
    classes = f"pp-output {wide}".strip()
    needs = "cells blocks" if "--" in wide else "cells"
    # Search skips up to the next closing tag of the same name, so it gets a name of its own.
    inside = f"<pp-output data-search-exclude>{html}</pp-output>"
    return f'<div class="{classes}" data-pp-needs="{needs}">{inside}</div>'
