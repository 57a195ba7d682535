"""Code annotations: `# <1>` at a line's end, explained by a numbered list under the code."""

import re

from proofpages.findings import Finding
from proofpages.posts.model import Caption, Cell, Container, Fence, Float, Part, captions

MARK = re.compile(
    r"(?m)(?<![ \t])[ \t]*+(?:#|//|--|%%?|;|!|/\*|<!--)[ \t]*<(\d{1,3})>[ \t]*(?:\*/|-->)?[ \t]*$"
)


def with_annotations(blocks: list[Part]) -> list[Part]:
    """Returns the blocks, with each list of annotations moved into its code's part."""
    done: list[Part] = []
    for block in blocks:
        code = _marked_code(done[-1]) if done and _is_numbered_list(block) else None
        if not code:
            done.append(block)
            continue
        highest = max(map(int, MARK.findall(code.code)))
        if highest > len(block.inner):
            problem = f"the annotation <{highest}> has no item in this list, and stays a comment"
            code.notices += (Finding(block.place, problem, "Add one, or remove that comment."),)
        block.indent = 0
        shown = [] if code.options.code_annotations == "none" else [block]
        code.inner = [*code.inner, Caption(block.place, "annotations", inner=shown)]
    return done


def _is_numbered_list(block: Part) -> bool:
    first = block.inner[0] if isinstance(block, Container) and block.kind == "list" else None
    return isinstance(first, Container) and first.marker[:1].isdigit()


def _marked_code(block: Part) -> Cell | Fence | None:
    if isinstance(block, Float) and len(block.inner) == 1:
        block = block.inner[0]
    if not isinstance(block, Cell | Fence) or not block.options.code_annotations:
        return None
    is_shown = block.options.echo and block.options.include
    has_list = captions(block, "annotations")
    return block if is_shown and not has_list and MARK.search(block.code) else None
