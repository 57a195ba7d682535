"""The keys of front matter, each declared once with its check, its pages and its help."""

import re
from collections.abc import Callable, Collection, Iterator
from datetime import date
from textwrap import indent
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from proofpages.findings import Finding, Place, nearest
from proofpages.posts.dates import read_date
from proofpages.posts.frontmatter import FrontMatter, line_of, listed

DECK_THEMES = (
    "beige black black-contrast blood dracula league moon night serif simple sky solarized white "
    "white-contrast default"
)


class Wrong(Exception):
    """A problem and its remedy. In the problem, KEY stands for the key."""

    def __init__(self, problem: str, remedy: str, under: str = "") -> None:
        self.problem, self.remedy, self.under = problem, remedy, under

    def finding(self, key: str, place_of: Callable[[str], Place]) -> Finding:
        """Returns it as a finding at the line of `key`, or of the key `under` it."""
        problem = self.problem.replace("KEY", key, 1)
        return Finding(place_of(self.under or key), problem, self.remedy)


# A check returns the value in the form that the rest of the tool reads, or raises `Wrong`.
Check = Callable[[Any], Any]


def _kind(kind: Any, name: str, remedy: str, *also: str) -> Check:
    def check(value: Any) -> Any:
        if not isinstance(value, kind) and value not in also:
            raise Wrong(f"`KEY` is not {name}", remedy)
        return value

    return check


def _choice(words: str, *, shared: bool = False) -> Check:
    """If other plugins use the key too, only a likely misspelling of our values is wrong."""

    def check(value: Any) -> Any:
        hint = nearest(value, words.split()) if isinstance(value, str) else ""
        if value not in words.split() and (hint or not shared):
            known = words.replace(" ", ", ")
            raise Wrong(f"there is no KEY `{value}`", f"{hint}Choose from: {known}.")
        return value

    return check


_switch = _kind(bool, "true or false", "Write `true` or `false`.")
_freeze = _kind(bool, "true or false", "Write `true` or `false`.", "auto")
_text = _kind(str | int | float | date, "text", "Put it in quotation marks.")
_minutes = _kind(int, "a number", "Give whole minutes.")
_depth = _kind(int, "a number", "Give a level of heading, from 1 to 6.")
_places = _choice("document margin block section")
_settings = _kind(dict, "a list of settings", "Put one indented `name: value` a line under it.")
_kernel = _kind(str | dict, "a kernel", "Give a name from: jupyter kernelspec list")
_files = _kind(str | list, "a list of files", 'Write it as ["data.csv", "plots/*.png"].')


def _execute(value: Any) -> Any:
    if not isinstance(_settings(value).get("enabled", True), bool):
        raise Wrong("`enabled` is not true or false", "Write `true` or `false`.", "enabled")
    return value


def _words(value: Any) -> list[str]:
    if isinstance(value, str):
        return [word.strip() for word in value.split(",") if word.strip()]
    if value is True or any(isinstance(each, dict | list) for each in listed(value)):
        remedy = "Write it as [one, two], and quote any that holds a colon."
        raise Wrong("`KEY` is not a list of words", remedy)
    return [str(each) for each in listed(value or [])]


def _hidden_parts(value: Any) -> list[str]:
    if value is True:
        raise Wrong("`hide` lists parts of a page", "To hide the whole page, write draft: true")
    return _words(value)


def _names(value: Any) -> str | list[str]:
    if isinstance(value, str):
        return value
    return [str(_text(name_of(each))) for each in listed(value)]


def name_of(entry: Any) -> Any:
    """Returns the name of an author or affiliation, in any of Quarto's forms."""
    name = entry.get("name") if isinstance(entry, dict) else entry
    if not isinstance(name, dict):
        return name
    parts = ("given", "dropping-particle", "non-dropping-particle", "family")
    return name.get("literal") or " ".join(str(name[part]) for part in parts if name.get(part))


def _comments(value: Any) -> bool:
    return isinstance(value, dict) or _switch(value)


def _date(value: Any, under: str = "") -> Any:
    if isinstance(value, dict):
        if "created" not in value:
            raise Wrong("this date has no `created`", "Add created: 2027-01-31")
        return {key: _date(each, str(key)) for key, each in value.items()}
    if isinstance(value, date):
        return value
    if moment := read_date(str(value)):
        return moment
    remedy = "Write it as year-month-day, such as 2027-01-31"
    raise Wrong(f"`{value}` is not a date", remedy, under)


def _address(value: Any) -> str:
    address = str(_text(value)).strip()
    try:
        scheme = urlsplit(address).scheme
    except ValueError as error:
        raise Wrong(f"in `KEY`, `{address}` is not an address: {error}", "Correct it.") from None
    if scheme not in ("", "http", "https", "ftp", "mailto", "tel"):
        remedy = "Start it with `https://`, or give the path of a file."
        raise Wrong(f"in `KEY`, `{address}` is not a web address", remedy)
    return address


def _links(value: Any) -> list[dict[str, str]]:
    """Either of `title` and `url` may be missing, and a bare text is whichever it is."""
    links = []
    for entry in listed(value):
        if isinstance(entry, str):
            entry = {"url" if re.match(r"https?://\S+$", entry) else "title": entry}
        if not isinstance(entry, dict) or not (entry.get("title") or entry.get("url")):
            remedy = "Give each entry a `title:` and a `url:`."
            raise Wrong(f"in `KEY`, `{entry}` is not a link", remedy)
        url = _address(entry.get("url") or "")
        links.append({"title": str(entry.get("title") or url), "url": url})
    return links


def _aliases(value: Any) -> list[str]:
    for alias in _words(value):
        leaves = re.search(r"(^|/)\.\.(/|$)|^//|^[./]*[^/]*:(/|$)|[\\\0]", unquote(alias))
        if leaves or re.search("[?#]", alias):
            remedy = "Give only the path below the site's root, such as `/2017/04/old-name/`."
            raise Wrong(f"in `KEY`, `{alias}` is not a path in this site", remedy)
    return _words(value)


_LISTS = (_words, _hidden_parts, _aliases)  # Left empty, these are empty lists.


class Key(NamedTuple):
    check: Check
    pages: str  # On other pages, another plugin may mean something else by it.
    help: str


# The second kind is a post, or any other page with cells, listings, macros or a bibliography.
ANY, RENDERED, POST, DECK = "any page", "post or page with cells", "post", "deck"
KEYS = {
    "title": Key(_text, RENDERED, "By default, the opening heading or the file's name."),
    "subtitle": Key(_text, RENDERED, "A line under the title, on the post and on its card."),
    "description": Key(_text, POST, "For link previews. Also on a project's card."),
    "date": Key(_date, POST, "Required. It may hold `created` and `updated` instead."),
    "date-modified": Key(_date, POST, "Shown as the day of the last update."),
    "abstract": Key(_text, POST, "A summary in Markdown, above the text."),
    "slug": Key(_text, RENDERED, "The post's part of its address."),
    "authors": Key(_words, RENDERED, "Keys of `.authors.yml`."),
    "author": Key(_names, POST, "A name, or a list of names, of guests or of members."),
    "categories": Key(_words, RENDERED, "The post's projects."),
    "tags": Key(_words, RENDERED, "A list, or words with commas between them."),
    "draft": Key(_switch, ANY, "Show the page only under `mkdocs serve`."),
    "pin": Key(_switch, POST, "Keep the post at the top of its lists."),
    "readtime": Key(_minutes, RENDERED, "Minutes, in place of the estimate."),
    "image": Key(_address, POST, "A header picture and link preview. Also on a project's page."),
    "image-alt": Key(_text, POST, "What that picture shows, for readers who cannot see it."),
    "references": Key(_links, POST, "A list of `{title, url}`, shown after the text."),
    "doi": Key(_text, POST, "Shown in the header, the citation and the Google Scholar tags."),
    "workflow": Key(_switch, POST, "Show a clickable chart of the sections above the text."),
    "comments": Key(_comments, POST, "With `false`, the post has no comments."),
    "hide": Key(_hidden_parts, ANY, "Parts to leave out, such as `[toc, tags]`."),
    "aliases": Key(_aliases, ANY, "Old addresses that redirect here, such as `/2017/04/old/`."),
    "resources": Key(_files, RENDERED, "Files or globs to publish though no page links to them."),
    "bibliography": Key(_words, RENDERED, "The BibTeX files to cite from, in place of all."),
    "csl": Key(_text, RENDERED, "The file of a citation style."),
    "nocite": Key(_words, RENDERED, "Works to list though they are not cited; `'@*'` for all."),
    "macros": Key(_settings, RENDERED, "TeX macros, by name."),
    "number-sections": Key(_switch, RENDERED, "By default, true once a section has a label."),
    "number-depth": Key(_depth, RENDERED, "The deepest level of heading that gets a number."),
    "crossref": Key(_settings, RENDERED, "Other words for numbers, such as `fig-prefix: Fig.`"),
    "toc": Key(_switch, POST, "With `false`, the post has no table of contents."),
    "callout-appearance": Key(_choice("default simple minimal"), RENDERED, "For all call-outs."),
    "callout-icon": Key(_switch, RENDERED, "With `false`, call-outs have no icons."),
    "reference-location": Key(_places, RENDERED, "`margin` sets footnotes beside the text."),
    "citation-location": Key(_places, RENDERED, "`margin` does the same for cited works."),
    "metadata-files": Key(_files, RENDERED, "YAML files with more front matter."),
    "execute": Key(_execute, RENDERED, "Cell options for the whole post, and `enabled`."),
    "depends": Key(_words, RENDERED, "More input files or globs."),
    "freeze": Key(_freeze, RENDERED, "Publish from the record."),
    "jupyter": Key(_kernel, RENDERED, "The kernelspec's name."),
    "keep-hidden": Key(_switch, RENDERED, "Put hidden cells in the downloaded notebook."),
    "format": Key(_choice("revealjs", shared=True), ANY, "`revealjs` makes a deck of slides."),
    "theme": Key(_choice(DECK_THEMES), DECK, "One of reveal.js's themes, or `default`."),
    "transition": Key(_choice("none fade slide convex concave zoom"), DECK, "How slides change."),
    "list": Key(_choice("projects members", shared=True), ANY, "Lists `projects` or `members`."),
    "order": Key(_choice("newest oldest"), "project", "`oldest` makes the project a series."),
    "links": Key(_links, "member", "A list of `{title, url}`."),
    "group": Key(_switch, "member", "Whether the member is a group, whose name is cited whole."),
    "hidden": Key(_switch, "member", "Keep the member off the list of members."),
}


def check(front: FrontMatter, pages: Collection[str]) -> Iterator[Finding]:
    """Tidies what people type, and yields what is wrong on these kinds of page, taking it out."""
    if "revealjs" in str(front.values.get("format")):
        pages = [*pages, DECK]
    for name in [name for name in front.values if name in KEYS]:
        key, value = KEYS[name], _as_typed(front, name)
        if key.pages not in (*pages, RENDERED) or (value is None and key.check not in _LISTS):
            continue
        try:
            front.set(name, key.check(value))
        except Wrong as wrong:
            if key.pages in pages:
                del front.values[name]
                yield wrong.finding(name, front.at)


def _as_typed(front: FrontMatter, name: str) -> Any:
    """YAML reads 3.10 as a number, No as false, and "Issue #5" as "Issue"."""
    value = front.values[name]
    if KEYS[name].check is not _text or value is None:
        return value
    typed = front.text.split("\n")[line_of(front.text, name)].partition(":")[2].strip()
    if typed and (not isinstance(value, str) or re.match(rf"{re.escape(value)} #\S", typed)):
        return typed
    return value


def slips(front: FrontMatter, *guarded: str) -> Iterator[Finding]:
    """Yields misspellings of keys that would silently change what runs, or publish a draft."""
    for key in map(str, front.values):
        alike = [k for k in guarded if abs(len(k) - len(key)) < 2 and k[0] == key[:1].lower()]
        if key not in (*KEYS, "data") and (hint := nearest(key.lower(), alike)):
            yield Finding(front.at(key), f"unknown front matter `{key}`", hint.strip())


def missing_date(front: FrontMatter, form: str) -> Finding:
    """Returns the finding for a post with no date, with what to add to this form of file."""
    line, where = f"date: {date.today()}", "to its front matter"
    if not front.text:
        line = f"---\n{line}\n---"
        where = "in a new first cell, raw or Markdown" if form == ".ipynb" else "at the top"
    if form == ".py":
        line = indent(line, "# ")
    return Finding(front.place, "this post has no date", f"Add this {where}:\n{line}")


def unknown_authors(front: FrontMatter, known: Collection[str], file: str) -> Iterator[Finding]:
    """Yields a finding for each of `authors` who is not among those `known` from this file."""
    for name in map(str, front.values.get("authors", [])):
        if name not in known:
            remedy = f"{nearest(name, known)}Add them to {file}, or give a plain name as `author:`."
            yield Finding(front.at("authors"), f"unknown author `{name}`", remedy)
