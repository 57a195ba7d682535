"""What Quarto made from a page's front matter: lists, about pages, aliases, feeds and dates."""

import posixpath
import re
from datetime import date
from typing import Any

from markdown_it.token import Token

from proofpages.adopt.moving.documents import Document
from proofpages.adopt.moving.plan import Page, Plan, listed, mapping
from proofpages.adopt.moving.quarto_settings import plain_words
from proofpages.adopt.scaffold import as_markdown
from proofpages.findings import Finding, Place
from proofpages.posts.attributes import read_attributes
from proofpages.posts.blocks import with_blocks, with_changes
from proofpages.posts.dates import KEYWORDS, read_date
from proofpages.posts.reading import relative

# For each page with lists: their settings, and the pages in each.
Listings = dict[Page, list[tuple[dict[str, Any], list[Page]]]]

# Material would take these for settings of its own.
_CLASHING = ("template", "links", "status", "icon", "slug")
_MARKUP = re.compile(r"`.+`|\]\(.+\)|\*\w.*\*")
_KNITR_HEADER = re.compile(r"(?m)\A([ \t]*)(`{3,}) *\{(r|python|julia|bash)[ ,]+([^}\n]+)\} *$")
_KNITR_OPTION = re.compile(r"""([\w.]+) *= *("[^"]*"|'[^']*'|[^,]*)""")


def convert(plan: Plan, config: dict[str, Any], listings: Listings, home: Page | None) -> None:
    """Edit each page for what the new site does in another way."""
    site = mapping(config.get("website"))
    drafts = {str(name).lstrip("./") for name in listed(site.get("drafts"))}
    for page in plan.pages:
        document, meta = page.document, page.document.meta
        if page.old in drafts:
            document.set("draft", True)
        folder = posixpath.dirname(page.address)
        for alias in map(str, listed(meta.get("aliases"))):
            full = posixpath.normpath(posixpath.join("/", folder, alias.partition("#")[0]))
            page.aliases.append(full.lstrip("/") + "/" * (alias.endswith("/") and full != "/"))
        if "authors" in meta and "author" not in meta:
            document.set("author", meta["authors"])
            document.set("authors", None)
        for key in _CLASHING:
            document.disable(key)
        document.set("output-file", None)
        if meta.get("hide") is False:  # Left over from fastpages.
            document.set("hide", None)
        formats = listed(meta.get("format") if isinstance(meta.get("format"), str) else None)
        formats += mapping(meta.get("format"))
        if others := [name for name in formats if not re.search("html|revealjs", str(name))]:
            problem = f"it is now only a web page, and no longer also {', '.join(others)}"
            remedy = "If readers need such a file, put it beside the page and link to it."
            plan.findings.append(Finding(Place(f"docs/{page.new}"), problem, remedy))
        for key in () if page.new.endswith(".qmd") else ("date", "date-modified"):
            # Outside Quarto's own files, nothing says any more that the month comes first.
            typed = str(meta.get(key))
            if re.match(r"\d\d?\W", typed) and (day := read_date(typed)):
                document.set(key, day.date())
        for key in ("title", "subtitle", "description"):
            if isinstance(meta.get(key), str) and _MARKUP.search(meta[key]):
                document.set(key, plain_words(meta[key]))  # Here they are shown as typed.
        if page.is_post:
            _date(plan, page, meta.get("date"))
        if "about" in meta:
            _about(document, meta)
        if "```{" in document.source(0) and not document.notebook:
            document.edit_prose("", lambda text, _: _in_quartos_syntax(text))
    for page, lists in listings.items():
        _lists(plan, page, lists, is_home=page is home)
    if home and home.document.notebook:
        texts = (home.document.source(number) for number, _, _ in home.document.prose())
        home.document = Document(home.new, "\n\n".join(texts))


def _date(plan: Plan, page: Page, given: object) -> None:
    if isinstance(given, date) or (isinstance(given, str) and read_date(given)):
        return
    in_name = re.search(r"\d{4}-\d\d-\d\d", page.old)
    named = read_date(in_name[0]) if in_name else None
    saved = plan.first_commits.get(page.old)
    saved = saved or date.fromtimestamp((plan.root / page.old).stat().st_mtime)
    page.document.set("date", named.date() if named else saved)
    if not named:
        why = f"`{given}` would change with each build" if given in KEYWORDS else "it had none"
        if given and given not in KEYWORDS:
            why = f"`{given}` is not a date"
        problem = f"its date is now {saved}, from its file or from git: {why}"
        plan.findings.append(Finding(Place(f"docs/{page.new}"), problem, "Correct `date`."))


def _about(document: Document, meta: dict[str, Any]) -> None:
    """The picture and the links of Quarto's template, as Markdown."""
    about = mapping(meta["about"])
    document.set("about", None)
    if picture := about.get("image") or meta.get("image"):
        number, start, text = next(document.prose())
        alt = as_markdown(str(about.get("image-alt") or meta.get("title") or "")).replace('"', "")
        shown = f'![]({picture}){{width=200 fig-alt="{alt}"}}'
        document.write(number, f"{document.source(number)[:start]}\n\n{shown}\n{text}")
    links = []
    for link in map(mapping, listed(about.get("links"))):
        if address := link.get("href") or link.get("url"):
            words = re.sub(r"\{\{<.*?>\}\}", "", str(link.get("text") or "")).strip()
            links.append(f"[{as_markdown(words or str(link.get('icon') or address))}]({address})")
    if links:
        document.append(" · ".join(links))


def _in_quartos_syntax(text: str) -> str:
    """R Markdown's options in the fence and its inline values, as Quarto also writes them."""

    def header(found: re.Match[str]) -> str:
        indent, lines = found[1], [f"{found[2]}{{{found[3]}}}"]
        if label := re.match(r"\s*([\w-]+)\s*(,|$)", found[4]):
            lines.append(f"#| label: {label[1]}")
        for key, value in _KNITR_OPTION.findall(found[4]):
            switch = {"TRUE": "true", "T": "true", "FALSE": "false", "F": "false"}
            lines.append(f"#| {key.replace('.', '-')}: {switch.get(value.strip(), value)}")
        return "\n".join(indent + line for line in lines)

    def value(token: Token, typed: str) -> str:
        return "`{r}" + typed[2:] if token.type == "code" and typed.startswith("`r ") else typed

    text = with_blocks(text, lambda block, typed: _KNITR_HEADER.sub(header, typed))
    return with_changes(text, value) if "```{r}" in text else text


def _lists(plan: Plan, page: Page, lists: list, *, is_home: bool) -> None:
    page.document.set("listing", None)
    place = Place(f"docs/{page.new}")
    for listing, pages in lists:
        is_blog = is_home and any(each.is_post for each in pages)
        if listing.get("feed"):
            stem = page.address.removesuffix(".html")
            kinds = map(str, listed(mapping(listing["feed"]).get("categories")))
            plan.feeds += [f"{stem}.xml", *(f"{stem}-{kind.lower()}.xml" for kind in kinds)]
            if not is_blog and not all(each.is_post for each in pages):
                remedy = "Move its pages into the posts folder to have them in it."
                plan.findings.append(Finding(place, "its feed is now the blog's feed", remedy))
        if is_blog:
            size = listing.get("page-size")
            plan.settings.posts_per_page = size if type(size) is int and size > 0 else 25
            continue
        problem, remedy = "a listing is now a fixed list of links", "Add new pages to it by hand."
        if not pages:
            problem, remedy = "a listing of data was left out", "Write its items in the text."
        plan.findings.append(Finding(place, problem, remedy))
        _insert(page.document, str(listing.get("id") or "listing"), _links_to(pages, page))


def _links_to(pages: list[Page], source: Page) -> str:
    rows = []
    for page in pages:
        meta = page.document.meta
        if meta.get("draft") is not True:
            day = read_date(str(meta.get("date") or ""))
            title = as_markdown(str(meta.get("title") or page.old))
            more = [f"{day:%Y-%m-%d}" if day else "", as_markdown(str(meta.get("description", "")))]
            link = f"[{title}]({relative(page.old, source.old)})"
            rows.append((more[0], " · ".join(filter(None, [f"- {link}", *more]))))
    return "\n".join(row for _, row in sorted(rows, key=lambda row: row[0], reverse=True))


def _insert(document: Document, name: str, links: str) -> None:
    """Where the page has a block for the list, or else at its end."""

    def filled(block: Token, typed: str) -> str:
        is_slot = block.type == "colons" and read_attributes(typed)[0] == name
        return f"{typed}\n{links}" if is_slot else typed

    before = document.text
    document.edit_prose("", lambda text, _: with_blocks(text, filled))
    if links and document.text == before:
        document.append(links)
