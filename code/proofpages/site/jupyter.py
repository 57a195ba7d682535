"""Stand-alone notebooks in Jupyter's own look, drawn by mkdocs-jupyter.

That plugin gets a stand-in with the code cells and a slot wherever prose or output belongs. We fill
the slots, so that results are our runner's and prose has call-outs, citations and maths.
"""

import json
import re
from typing import Any

from proofpages.html import select, spliced
from proofpages.posts.model import Cell
from proofpages.posts.post import Post
from proofpages.render.article import Article
from proofpages.render.renderer import SEAM, stands_alone
from proofpages.site.host import JUPYTER, File, MkDocsConfig

_SLOT = re.compile(r"(?:<p>)?ppslot(\d+)(?:</p>)?")


def drawer_of(file: File, post: Post, config: MkDocsConfig) -> Any:
    """The mkdocs-jupyter plugin, if it is there and wants this notebook."""
    plugin: Any = config.plugins.get(JUPYTER)
    if not plugin or post.in_blog or post.form == ".md":
        return None
    original = File(file.src_uri, config.docs_dir, config.site_dir, config.use_directory_urls)
    return plugin if plugin.should_include(original) else None


def with_slots(post: Post) -> bytes:
    """Slot 2n is the prose above cell n, and slot 2n+1 its output."""
    cells: list[dict[str, Any]] = []
    shown = [piece for piece in post.pieces if isinstance(piece, Cell) and stands_alone(piece)]
    for number, cell in enumerate([*shown, None]):
        cells.append({"cell_type": "markdown", "source": f"ppslot{2 * number}"})
        slot = f"ppslot{2 * number + 1}"
        if cell and cell.options.echo and cell.options.include:
            output = {"output_type": "display_data", "data": {"text/html": slot}, "metadata": {}}
            code = {"cell_type": "code", "source": cell.code, "execution_count": number + 1}
            cells.append({**code, "outputs": [output]})
        elif cell:
            cells.append({"cell_type": "markdown", "source": slot})
    spec = {"name": post.language, "display_name": post.language, "language": post.language}
    document = {
        "cells": [{"id": f"c{n}", "metadata": {}, **cell} for n, cell in enumerate(cells)],
        "metadata": {"kernelspec": spec, "language_info": {"name": post.language}},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return json.dumps(document).encode()


def weave(frame: str, html: str, article: Article) -> str:
    """Fill the slots of `frame` from `html`, and move its 600 kB of styles to a shared file."""
    slots = html.split(SEAM)
    styles = select(frame, "style")
    sheet = "\n".join(style.inner for style in styles)
    link = f'<link rel="stylesheet" href="{article.publish(sheet.encode(), "text/css")}">'
    # MathJax and Mermaid would come from other hosts.
    scripts = [each for each in select(frame, "script") if "clipboard" not in each.outer.lower()]
    edits = [(each.start, each.end, "") for each in styles + scripts]
    edits += [code.setting("tabindex", "0") for code in select(frame, "[class^=highlight-ipynb]")]
    frame = spliced(frame, edits)
    filled = _SLOT.sub(lambda slot: slots[int(slot[1])], frame)
    return f'{link}<div data-pp-needs="cells jupyter">{filled}</div>'
