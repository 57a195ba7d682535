"""Quarto's front matter: its keys in our terms, and a notice for each that has no effect."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from proofpages.findings import Finding
from proofpages.posts.dates import KEYWORDS, is_ambiguous, keyword_date
from proofpages.posts.file_types import form_of
from proofpages.posts.frontmatter import FrontMatter, listed
from proofpages.posts.options import CACHE, PLOT_SIZE, no_effect
from proofpages.posts.schema import KEYS, name_of

# Cell options that may also stand at the top of the front matter, or under `format: html:`.
_CELL_KEYS = (
    *("code-fold", "code-summary", "code-line-numbers", "code-overflow", "code-annotations"),
    *("fig-align", "cap-location", "fig-cap-location", "tbl-cap-location", "tbl-colwidths"),
    *("fig-column", "tbl-column"),
)
_CELL_SWITCHES = ("echo", "warning", "eval", "error", "output", "include")
# Readers get the same with or without these.
_NO_MATTER = ("lightbox", "embed-resources", "self-contained", "keep-md", "message")

_INSTEAD = {
    "The site's theme decides this, in mkdocs.yml.": (
        "theme title-block-banner title-block-banner-color title-block-style title-block-categories"
        " page-layout grid toc-location toc-depth toc-expand toc-title highlight-style sidebar"
        " syntax-highlighting mainfont monofont fontsize fontcolor linkcolor backgroundcolor"
        " linestretch code-tools code-link code-copy code-block-bg code-block-border-left lang"
        " page-navigation anchor-sections smooth-scroll link-external-icon format-links language"
        " link-external-newwindow html-math-method twitter-card open-graph citations-hover"
        " footnotes-hover appendix-style"
    ),
    "Set `post_date_format` for the blog plugin in mkdocs.yml.": "date-format",
    "Use `extra_css` or `extra_javascript` in mkdocs.yml, or raw HTML in the text.": (
        "css include-in-header include-before-body include-after-body header-includes"
    ),
    "Quarto's extensions and Lua filters are not run.": "filters shortcodes",
    "Lists of posts come from categories and tags.": "listing",
    "Write it in the text.": (
        "about license copyright funding margin-header margin-footer other-links code-links"
    ),
    "Every post has its citation; `doi` adds to it.": "citation",
    "Use `slug`, and `aliases` for the old address.": "output-file",
    "Number or level the headings as they should show.": "number-offset shift-heading-level-by",
    CACHE: "cache",
    PLOT_SIZE: "fig-width fig-height fig-dpi fig-format fig-asp",
}
_REMEDIES = {key: remedy for remedy, keys in _INSTEAD.items() for key in keys.split()}


def translate(layer: FrontMatter, path: Path, *, in_blog: bool) -> bool:
    """Spells one file's keys as the schema has them. Returns whether a date follows the clock."""
    for key, value in _html_options(layer).items():
        if key in (*KEYS, *_CELL_KEYS, *_CELL_SWITCHES):
            layer.set(key, value)
    values = layer.values
    if isinstance(values.get("execute"), dict) and "freeze" in values["execute"]:
        layer.set("freeze", values.get("freeze") is True or values["execute"].pop("freeze"))
    # Ours are keys of .authors.yml. Quarto's are people, written out.
    if isinstance(values.get("authors"), list) and any(map(person_details, values["authors"])):
        layer.set("author", values.pop("authors"))
    details = [person_details(each) for each in listed(values.get("author"))]
    if any(details):
        layer.set("author-details", details)
    if values.get("image") is False:
        layer.set("image", None)
    if form_of(layer.place.path) == ".md" and in_blog:
        layer.findings += _two_way_dates(layer, "`{}` is not a date that can be read only one way")
    moving = [key for key in ("date", "date-modified") if values.get(key) in KEYWORDS]
    for key in moving:
        layer.set(key, keyword_date(values[key], path))
    return bool(moving)


def _two_way_dates(layer: FrontMatter, problem: str) -> Iterator[Finding]:
    """Only in Quarto's own files is it certain that the month comes first."""
    for key in ("date", "date-modified"):
        if is_ambiguous(typed := str(layer.values.get(key))):
            remedy = "Write it as year-month-day, such as 2027-01-31"
            yield Finding(layer.at(key), problem.format(typed), remedy)


def _html_options(layer: FrontMatter) -> dict[str, Any]:
    formats = layer.values.get("format")
    options = formats.get("html") if isinstance(formats, dict) else None
    return options if isinstance(options, dict) else {}


def person_details(person: Any) -> dict[str, str]:
    """An author's name, address and affiliations, if the entry is more than a name."""
    if not isinstance(person, dict):
        return {}
    address = str(person.get("url") or "")
    if not address and person.get("orcid"):
        address = f"https://orcid.org/{str(person['orcid']).rpartition('/')[2]}"
    if not address and person.get("email"):
        address = f"mailto:{person['email']}"
    places = person.get("affiliations") or person.get("affiliation") or []
    names = [name_of(each) for each in listed(places)]
    details = {
        "name": str(name_of(person)),
        "url": address if address.startswith(("https://", "http://", "mailto:")) else "",
        "affiliation": ", ".join(str(name) for name in names if name),
    }
    if isinstance(person.get("name"), dict) and person["name"].get("literal"):
        details["literal"] = details["name"]  # It has no given and family name.
    return details


def cell_defaults(layer: FrontMatter) -> dict[str, Any]:
    """Returns the cell options that one file sets for the whole post."""
    values = layer.values
    options = {key: values[key] for key in _CELL_KEYS if values.get(key) is not None}
    options |= {key: values[key] for key in _CELL_SWITCHES if isinstance(values.get(key), bool)}
    return options | (values.get("execute") or {})


def settle(front: FrontMatter) -> None:
    """Says in Material's keys what Quarto's ask for, once all files are merged."""
    values = front.values
    if values.get("toc") is False and "toc" not in values.get("hide", []):
        front.set("hide", [*values.get("hide", []), "toc"])
    if values.get("hide-description") is False and values.get("description"):
        front.set("subtitle", values.get("subtitle") or values["description"])
    if isinstance(values.get("search"), bool):
        front.set("search", {"exclude": not values["search"]})
    if values.get("date-modified") and values.get("date"):
        dates = values["date"] if isinstance(values["date"], dict) else {"created": values["date"]}
        front.set("date", {**dates, "updated": values["date-modified"]})


def unused_keys(layer: FrontMatter) -> Iterator[Finding]:
    """Yields a notice for each key that would have changed Quarto's page, or may be misread."""
    if form_of(layer.place.path) in (".ipynb", ".py"):
        yield from _two_way_dates(layer, "a date in numbers alone is read with the month first")
    under_html = _html_options(layer)
    is_deck = "revealjs" in str(layer.values.get("format"))
    for key, value in (layer.values | under_html).items():
        if (key == "theme" and is_deck) or (key == "lang" and str(value).startswith("en")):
            continue
        if (key, value) == ("cache", False):
            continue
        if key in _REMEDIES:
            yield no_effect(key, layer.at(key), _REMEDIES[key])
        elif key in under_html and key not in (*KEYS, *_CELL_KEYS, *_CELL_SWITCHES, *_NO_MATTER):
            yield no_effect(key, layer.at(key), "Remove it.")
        elif key.endswith("-location") and value in ("block", "section"):
            yield no_effect(key, layer.at(key), "Choose `document` or `margin`.")
        elif key == "comments" and isinstance(value, dict):
            yield no_effect(key, layer.at(key), "Comments are set up once, in mkdocs.yml.")
        elif key == "crossref" and isinstance(value, dict):
            for name in map(str, value):
                if not name.endswith(("-title", "-prefix", "title-delim")):
                    yield no_effect(name, layer.at(name), "Only the words can be changed.")
