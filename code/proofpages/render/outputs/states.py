"""The states of an explorer, as blocks of an article.

Every distinct output goes into the page once, hidden, so that it is converted and its links are
checked like any other. `site/theme/states.py` then moves those out to files.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import astuple, dataclass, field, replace
from itertools import pairwise

from proofpages.explorer.choices import EXPLORE, Explorer
from proofpages.explorer.markup import caption, opening
from proofpages.html import svg_attributes
from proofpages.posts.blocks import parse_blocks
from proofpages.render.article import Article
from proofpages.render.outputs.charts import CHARTS, chart_height
from proofpages.run.model import Output

# Rough sizes in pixels, good enough to tell which state is the tallest.
_COLUMN, _LINE, _ROW, _MOST_LINES = 700, 20, 32, 40


@dataclass
class Explored(Output):
    """The output that opens an explorer, with those of its states."""

    states: dict[str, list[Output]] = field(default_factory=dict)


def gathered(outputs: list[Output]) -> list[Output]:
    """`outputs` with one `Explored` in the place of each explorer and its states."""
    whole: list[Output] = []
    for output in outputs:
        if output.kind == EXPLORE:
            whole.append(Explored(output.kind, output.content))
        elif output.state and whole and isinstance(whole[-1], Explored):
            whole[-1].states.setdefault(output.state, []).append(replace(output, state=""))
        else:
            whole.append(output)
    return whole


def explorer_blocks(
    explored: Explored, article: Article, blocks_of: Callable[[Output], list[str]]
) -> list[str]:
    """The controls' place, the first state, and the store of all outputs."""
    explorer = Explorer.from_json(json.loads(explored.content))
    states = [explored.states.get(words, []) for words, _ in explorer.states()]
    distinct = {astuple(output): output for outputs in states for output in outputs}
    numbers = {key: number for number, key in enumerate(distinct)}
    plan = [[numbers[astuple(output)] for output in outputs] for outputs in states]
    heights = [_height(output) for output in distinct.values()]
    tallest = max(plan, key=lambda pieces: sum(heights[number] for number in pieces))

    def boxes(outputs: list[Output]) -> list[str]:
        blocks = []
        for output in outputs:
            start, end = article.block('<div markdown="block">'), article.block("</div>")
            blocks += [start, *blocks_of(_without_headings(output)), end]
        return blocks

    top = opening(explorer, plan, tallest=plan.index(tallest))
    # Search skips up to the next closing tag of the same name, so this is no div.
    store = '<aside class="pp-explore-store" hidden data-search-exclude markdown="block">'
    return [
        article.block(f'{top} markdown="block">'),
        article.block(caption(explorer)),
        article.block('<div class="pp-explore-stage" markdown="block">'),
        *boxes(explored.states.get(explorer.first, [])),
        article.block("</div>"),
        article.block(store),
        *boxes(list(distinct.values())),
        article.block("</aside>"),
        article.block("</div>"),
    ]


def _without_headings(output: Output) -> Output:
    """A state's headings become bold lines, or the table of contents would list every state's."""
    if output.kind != "text/markdown" or "#" not in output.content:
        return output
    lines = output.content.split("\n")
    for opener, words in pairwise(parse_blocks(output.content)):
        if opener.type == "heading_open" and opener.map:
            above = lines[opener.map[0]].partition("#")[0]
            lines[opener.map[0]] = f"{above}**{words.content}**\n"
    return replace(output, content="\n".join(lines))


def _height(output: Output) -> float:
    if output.kind.startswith("image/"):
        return output.height * min(1, _COLUMN / (output.width or _COLUMN))
    if output.kind in CHARTS:
        return chart_height(output)
    with suppress(ValueError):
        _, _, width, height = map(float, svg_attributes(output.content).get("viewbox", "").split())
        return height * min(1, _COLUMN / (width or _COLUMN))
    if "<tr" in output.content:
        return _ROW * output.content.count("<tr")
    return _LINE * min(output.content.count("\n") + 1, _MOST_LINES)
