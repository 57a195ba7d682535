"""Cuts a page with `format: revealjs` into slides."""

from jinja2 import Environment

from proofpages.html import comments, is_blank, select, spliced
from proofpages.render.speaker_notes import is_deck, with_notes
from proofpages.site.host import BasePlugin, Files, MkDocsConfig
from proofpages.site.theme.frontmatter import FrontMatter
from proofpages.site.theme.pages import data, once_pages_are_read, read_pages

DARK_THEMES = ("black", "black-contrast", "blood", "dracula", "league", "moon", "night")
# The footnotes and the note on how the post was checked would crowd the last slide.
CLOSING = frozenset({"footnote", "pp-checked"})


class Slides(BasePlugin):
    @once_pages_are_read
    def on_env(self, env: Environment, /, *, config: MkDocsConfig, files: Files) -> None:
        for page in read_pages(files):
            front, content = FrontMatter(page, config, files), page.content or ""
            if not _is_deck(front):
                continue
            notes = data(page).pop("notes", [])
            content = with_notes(content, notes)
            theme = front.get("theme", "default")
            themed = theme != "default"
            needs = ["reveal"]
            needs += [f"vendor/reveal/theme/{theme}"] if themed else []
            needs += ["reveal-notes"] if notes else []
            data(page)["deck"] = {
                "columns": split(content),
                "needs": " ".join([*needs, "slides"]),
                # Our own look follows the reader's choice of light or dark; a stock theme cannot.
                "scheme": ("slate" if theme in DARK_THEMES else "default") if themed else "",
                "transition": front.get("transition", "slide"),
                "title_slide": "date" in data(page) or not content.lstrip().startswith("<h1"),
            }
            page.meta["template"] = "proofpages/slides.html"


def _is_deck(front: FrontMatter) -> bool:
    meta = front.page.meta
    form = front.get("format")
    # Quarto's longer form keeps the options under the format's name.
    if isinstance(form, dict) and isinstance(options := form.get("revealjs"), dict):
        meta.update({key: options[key] for key in ("theme", "transition") if key in options})
    return is_deck(meta)


def split(content: str) -> list[list[str]]:
    """The slides from left to right, each a list of those from top to bottom."""
    columns: list[list[str]] = [[""]]
    at = 0
    for kind, start, end in [*_breaks(content), ("end", len(content), len(content))]:
        columns[-1][-1] += content[at:start]
        at = end
        if kind == "down":
            columns[-1].append("")
        # A heading right after another break belongs to the slide which that one began.
        elif kind == "rule" or (kind == "heading" and not is_blank(columns[-1][-1])):
            columns.append([""])
    kept = ([_tidied(slide) for slide in column if not is_blank(slide)] for column in columns)
    return [column for column in kept if column]


def _tidied(slide: str) -> str:
    """A break inside a paragraph leaves an empty one behind."""
    hollow = (each for each in select(slide, "p") if not each.places and not each.inner.strip())
    return spliced(slide, [(each.start, each.end, "") for each in hollow]).strip()


def _breaks(content: str) -> list[tuple[str, int, int]]:
    """The breaks that stand at the top level: not those in a call-out or a cell's output."""
    found = []
    for element in select(content, ":scope > *"):
        if element.tag in ("h1", "h2"):
            found.append(("heading", element.start, element.start))
        elif element.tag == "hr":
            found.append(("rule", element.start, element.end))
        elif CLOSING.intersection(element.get("class").split()):
            found.append(("rule", element.start, element.start))
    # With no blank line above it, Markdown leaves the comment inside the paragraph.
    holders = select(content, ":scope > :not(p), :scope > p > *")
    for start, end, words in comments(content):
        if words.strip() == "down" and not any(e.start < start < e.end for e in holders):
            found.append(("down", start, end))
    return sorted(found, key=lambda each: each[1])
