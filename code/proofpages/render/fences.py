"""Code that is only shown, and the list that explains the annotations of any code."""

from proofpages.memo import Memo
from proofpages.posts.model import Cell, Fence, captions
from proofpages.posts.writing import Writer
from proofpages.render.article import Article
from proofpages.render.code import UNCHECKED, code_block
from proofpages.render.frames import apart, opening_tag, wrapped
from proofpages.render.outputs.charts import diagram_html


def fence_markdown(memo: Memo, fence: Fence, article: Article, writer: Writer) -> str:
    """Returns the fence as typed, or as HTML if it is to look as no plain fence can."""
    label = UNCHECKED.replace(">", ' data-pp-needs="cells">', 1)
    above = [article.block(label)] if fence.unchecked else []
    if fence.language == "mermaid" and "8<" not in fence.code:
        return apart([*above, article.block(diagram_html(fence.code, article))])
    # Snippets are expanded by the converter, so they have to pass through it.
    if not _has_own_look(fence) or "8<" in fence.code:
        return f"{apart(above)}\n{fence.markdown}" if above else fence.markdown
    html = code_block(memo, fence, fence.code, fence.language)
    if fence.options.code_fold:
        html = f'<div data-pp-needs="cells">{html}</div>'
    return apart([*above, article.block(html), *annotations(fence, article, writer)])


def _has_own_look(fence: Fence) -> bool:
    options = fence.options
    wraps = options.code_overflow == "wrap"
    asks = options.filename or options.code_line_numbers or options.code_fold or wraps
    return bool(asks or captions(fence, "annotations"))


def annotations(code: Cell | Fence, article: Article, writer: Writer) -> list[str]:
    """Returns the blocks of the list under the code, if it has one."""
    lists = [block for caption in captions(code, "annotations") for block in caption.inner]
    if not lists:
        return []
    style = "below" if code.options.code_annotations is True else code.options.code_annotations
    opening = opening_tag("div", "pp-annotations", f"pp-annotations--{style}")
    return wrapped(article, opening, [writer.blocks(lists).strip("\n")])
