"""What a `:::` block is: a call-out, tabs, a theorem, a numbered float, a layout or a plain div."""

import re
from collections.abc import Sequence
from typing import TypeVar

from proofpages.findings import Finding, nearest
from proofpages.posts.dialect import Dialect
from proofpages.posts.looks import take_options
from proofpages.posts.model import (
    CALLOUTS,
    FLOATS,
    THEOREMS,
    Callout,
    Div,
    Float,
    Heading,
    Html,
    Paragraph,
    Part,
    Tabs,
    Text,
    Theorem,
)
from proofpages.posts.pictures import as_figure, picture_in
from proofpages.posts.sentences import read_sentence
from proofpages.posts.tables import list_table

D = TypeVar("D", bound=Div)
_PROOFS = ("proof", "remark", "solution")
_CALLOUT_CHOICES = {
    "collapse": ("true", "false"),
    "icon": ("true", "false"),
    "appearance": ("default", "simple", "minimal"),
}


def of_its_kind(div: Div, dialect: Dialect) -> Part:
    """Returns the part that a paired block stands for."""
    div.options = take_options(div, dialect)
    classes, prefix = div.attributes.classes, div.label.partition("-")[0]
    if "list-table" in classes:
        return list_table(div)
    if any(name.partition("-")[0] == "callout" for name in classes):
        return _callout(div, dialect)
    if "panel-tabset" in classes:
        return _tabs(div)
    if prefix in THEOREMS or any(name in classes for name in _PROOFS):
        theorem = _as(Theorem, div)
        theorem.kind = next((name for name in _PROOFS if name in classes), "")
        _take_title(theorem, "name", dialect)
        return theorem
    if prefix in FLOATS or div.options.fig_cap or div.options.tbl_cap:
        div = _float(div, dialect)
    if div.options.has_layout:
        div.inner = [item for block in div.inner for item in _pictures_apart(block, dialect)]
    if "notes" in classes and "revealjs" in str(dialect.meta.get("format")):
        div.tag = "aside"
    is_bare = not (div.label or div.attributes.values or div.options.has_layout)
    if type(div) is Div and is_bare and set(classes) <= {"quoted"} and div.options.column == "body":
        div.tag = ""
    return div


def _as(kind: type[D], div: Div) -> D:
    made = kind(div.place)
    vars(made).update(vars(div))
    return made


def _take_title(div: Div, key: str, dialect: Dialect) -> None:
    if key in div.attributes.values:
        div.title = read_sentence(div.attributes.values[key], div.place, dialect)
        div.attributes = div.attributes.without(key)
    elif div.inner and isinstance(div.inner[0], Heading):
        heading, *div.inner = div.inner
        div.title, div.label = heading.inner, div.label or heading.label


def _callout(div: Div, dialect: Dialect) -> Callout:
    callout = _as(Callout, div)
    typed = [name for name in div.attributes.classes if name.partition("-")[0] == "callout"]
    callout.kind = max(typed, key=len).removeprefix("callout").removeprefix("-")
    kinds = [word.lower() for word in CALLOUTS.values()]
    if callout.kind and callout.kind not in kinds:
        # Quarto shows such a block as a call-out of no kind.
        remedy = f"{nearest(callout.kind, kinds)}The kinds are: {', '.join(kinds)}."
        callout.notices += (Finding(div.place, f"unknown call-out `{callout.kind}`", remedy),)
        callout.kind = ""
    chosen = {}
    for key, choices in _CALLOUT_CHOICES.items():
        value = div.attributes.values.get(key, dialect.meta.get(f"callout-{key}", ""))
        chosen[key] = str(value).lower()
        if chosen[key] not in ("", *choices):
            problem = f"`{key}` cannot be `{value}`"
            callout.faults += (Finding(div.place, problem, f"Give {' or '.join(choices)}."),)
    callout.collapse, callout.appearance = chosen["collapse"], chosen["appearance"] or "default"
    callout.icon = chosen["icon"] != "false" and callout.appearance != "minimal"
    callout.attributes = div.attributes.without(*typed, *_CALLOUT_CHOICES)
    _take_title(callout, "title", dialect)
    return callout


def _tabs(div: Div) -> Tabs:
    """Each heading of the first one's level opens a tab."""
    tabs = _as(Tabs, div)
    tabs.attributes = div.attributes.without("panel-tabset")
    level = next((block.level for block in div.inner if isinstance(block, Heading)), 0)
    top: list[Part] = []
    inside = top
    for block in div.inner:
        if isinstance(block, Heading) and block.level == level:
            inside = []
            tab = Div(block.place, inner=inside, label=block.label, title=block.inner, tag="tab")
            tab.attributes = block.attributes
            top.append(tab)
        else:
            inside.append(block)
    tabs.inner = top
    return tabs


def _float(div: Div, dialect: Dialect) -> Float:
    made, options = _as(Float, div), div.options
    given = options.fig_cap or options.tbl_cap or options.lst_cap
    last = div.inner[-1] if len(div.inner) > 1 else None
    if given:
        made.caption = read_sentence(str(given), div.place, dialect)
    elif isinstance(last, Paragraph) and _can_be_caption(last.inner):
        made.inner, made.caption = div.inner[:-1], last.inner
    return made


def _can_be_caption(words: Sequence[Part]) -> bool:
    return not all(picture_in(part) or _is_space(part) or isinstance(part, Html) for part in words)


def _are_pictures(words: Sequence[Part]) -> bool:
    return all(picture_in(part) or _is_space(part) for part in words)


def _is_space(part: Part) -> bool:
    return isinstance(part, Text) and not re.search(r"\S", part.text)


def _pictures_apart(block: Part, dialect: Dialect) -> list[Part]:
    """In a layout, pictures that share a paragraph each take a place."""
    if not isinstance(block, Paragraph) or len(block.inner) < 2 or not _are_pictures(block.inner):
        return [block]
    pictures = [part for part in block.inner if not _is_space(part)]
    return [
        as_figure(picture, dialect, captioned=True) or Paragraph(picture.place, inner=[picture])
        for picture in pictures
    ]
