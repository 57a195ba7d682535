"""_quarto.yml becomes mkdocs.yml, and a `_metadata.yml` for all pages."""

import posixpath
import re
from html import escape
from typing import Any
from urllib.parse import urlsplit

from markdown_it import MarkdownIt

from proofpages.adopt.jekyll.links import address_key
from proofpages.adopt.moving.documents import Document
from proofpages.adopt.moving.plan import Page, Plan, listed, mapping
from proofpages.adopt.scaffold import to_yaml
from proofpages.findings import Place
from proofpages.html import words
from proofpages.posts.frontmatter import line_of

# What holds for every page.
_SHARED = (
    *("execute", "author", "bibliography", "csl", "number-sections", "draft", "code-fold"),
    *("code-summary", "code-line-numbers", "code-overflow", "fig-align", "cap-location"),
    *("fig-cap-location", "tbl-cap-location", "crossref", "echo", "warning"),
)
_CONVERTED = (
    *("project", "website", "format", "resources", "title", "description", "site-url", "repo-url"),
    *("favicon", "navbar", "sidebar", "page-footer", "drafts", "lang", "image"),
)
# The theme does these by itself, or they never reached a reader.
_BUILT_IN = (
    *("search", "open-graph", "twitter-card", "repo-actions", "repo-branch", "page-navigation"),
    *("toc", "lightbox", "code-copy", "citation", "google-scholar", "link-citations", "editor"),
    *("freeze", "cache", "smooth-scroll", "anchor-sections", "back-to-top-navigation"),
)
_OFF = {
    "google-analytics": "extra: {analytics: {provider: google, property: YOUR-ID}}",
    "comments": "extra: {comments: {provider: giscus, repo: …, repo_id: …, category_id: …}}",
}


def convert(plan: Plan, config: dict[str, Any], text: str, name: str, home: Page | None) -> None:
    """Fill in the plan's settings, and note what has no counterpart."""
    site, settings = mapping(config.get("website")), plan.settings
    html = mapping(mapping(config.get("format")).get("html"))
    navbar = mapping(site.get("navbar"))
    settings.name = plain_words(site.get("title") or navbar.get("title") or "") or plan.root.name
    settings.description = plain_words(site.get("description") or "")
    if url := str(site.get("site-url") or ""):
        settings.site_url = (url if "://" in url else f"https://{url}").rstrip("/") + "/"
    if re.fullmatch(r"https://[\w.-]+/[\w./-]+", str(site.get("repo-url"))):
        settings.repo_url = site["repo-url"]
    for key, named in (("logo", navbar.get("logo")), ("favicon", site.get("favicon"))):
        if (old := str(named).lstrip("./")) in plan.files:
            plan.copied[old] = None
            settings.theme[key] = plan.moved(old)
    if footer := _footer(site.get("page-footer")):
        settings.more["copyright"] = footer
    settings.nav = _Menu(plan, home, Place(name, line_of(text, "navbar") + 1)).of(site)
    _share(plan, config | html)

    left_out = []
    for key, value in (config | html | site).items():
        place = Place(name, line_of(text, str(key)) + 1)
        if key in _OFF and value:
            remedy = f"If the account is yours, add to mkdocs.yml: {_OFF[key]}"
            plan.note(place, f"`{key}` is off", remedy)
        elif key not in (*_SHARED, *_CONVERTED, *_BUILT_IN):
            left_out.append(str(key))
    project = mapping(config.get("project"))
    left_out += [key for key in ("pre-render", "post-render") if key in project]
    left_out += [f"format: {key}" for key in mapping(config.get("format")) if key != "html"]
    if left_out:
        remedy = "If one matters, look for its like in the settings of Material for MkDocs."
        plan.note(Place(name), "these settings were left out", remedy, ", ".join(left_out))


def plain_words(markdown: object) -> str:
    """Returns a line of Markdown as the words that it shows."""
    bare = re.sub(
        r"\{\{<.*?>\}\}|(?<=[\])])\{[^{}]*\}",
        "",
        "" if isinstance(markdown, bool) else str(markdown),
    )
    return words(MarkdownIt().renderInline(bare))


def _footer(footer: object) -> str:
    parts = footer.values() if isinstance(footer, dict) else [footer]
    return escape(" · ".join(plain_words(part) for part in parts if isinstance(part, str)))


def _share(plan: Plan, options: dict[str, Any]) -> None:
    """Write the folders' settings. In Quarto `freeze` only saves time; here it skips the gate."""
    folders = {old: None for old in plan.files if re.search(r"(^|/)_metadata\.ya?ml$", old)}
    shared = {key: options[key] for key in _SHARED if key in options}
    for key in shared.keys() & {"csl", "bibliography"}:
        # Where the top folder has no such file, Quarto looks beside each page.
        name = shared[key]
        if isinstance(name, str) and name not in plan.files:
            shared[key] = next((old for old in plan.files if old.endswith(f"/{name}")), name)
    for old in folders | {"_metadata.yml": None}:
        document = plan.open(old) if old in folders else Document(old, "")
        if document is None:
            continue
        if "/" not in old:
            own = document.meta
            document.write(0, to_yaml(shared | own) if shared.keys() - own else document.text)
        document.set("freeze", None)
        if execute := mapping(document.meta.get("execute")):
            ours = {k: v for k, v in execute.items() if k not in ("freeze", "cache", "enabled")}
            if ours != execute:
                document.set("execute", ours or None)
        if document.meta:
            plan.folders.append(Page(old, plan.moved(old), document, old))


class _Menu:
    def __init__(self, plan: Plan, home: Page | None, place: Place) -> None:
        self.plan, self.home, self.place = plan, home, place
        self.pages = {address_key(f"/{page.address}"): page for page in plan.pages}
        self.pages |= {page.old: page for page in plan.pages}
        self.index = posixpath.normpath(f"{plan.settings.blog['blog_dir']}/index.md")
        self.seen: set[str] = set()

    def of(self, site: dict[str, Any]) -> list[dict[str, Any]]:
        navbar = mapping(site.get("navbar"))
        items = [item for side in ("left", "right", "tools") for item in listed(navbar.get(side))]
        menu = self._entries(items)
        for sidebar in map(mapping, listed(site.get("sidebar"))):
            entries = self._entries(listed(sidebar.get("contents")))
            title = plain_words(sidebar.get("title") or sidebar.get("id") or "")
            menu += [{title: entries}] if title and entries else entries
        if self.index not in self.seen:
            menu.insert(0, {"Posts": [self.index]})
        first = self.pages.get("")
        if first and first.new not in (*self.seen, self.index):
            menu.insert(0, {"Home": first.new})
        return menu

    def _entries(self, items: list[Any]) -> list[dict[str, Any]]:
        return [entry for item in items if (entry := self._entry(item))]

    def _entry(self, item: Any) -> dict[str, Any] | None:
        item = item if isinstance(item, dict) else {"href": str(item)}
        title = plain_words(item.get("text") or item.get("section") or item.get("aria-label") or "")
        address = str(item.get("href") or item.get("file") or item.get("url") or "")
        if below := listed(item.get("menu") or item.get("contents")):
            entries = self._entries([address] * bool(address) + below)
            return {title or "More": entries} if entries else None
        if not address.strip("-"):
            return None
        old = posixpath.normpath(f"/{address.partition('#')[0]}").lstrip("/")
        is_outside = re.match(r"\w+:", address)
        page = None if is_outside else self.pages.get(old) or self.pages.get(address_key(f"/{old}"))
        if page:
            return self._page(page, title)
        host = urlsplit(address).hostname if "[" not in address else ""
        title = title or str(item.get("icon") or "").replace("-", " ").title() or host or old
        title = {"Github": "GitHub", "Linkedin": "LinkedIn", "Rss": "Feed"}.get(title, title)
        if is_outside:
            return {title: address}
        if old in self.plan.files:
            self.plan.copied[old] = None
            return {title: self.plan.moved(old)}
        if not old.endswith(".xml"):  # The theme links to the feed.
            problem = f"`{address}` was left out of the menu: it is no page or file"
            self.plan.note(self.place, problem, "Add what it stood for to `nav` in mkdocs.yml.")
        return None

    def _page(self, page: Page, title: str) -> dict[str, Any] | None:
        if page.new in self.seen:
            return None
        self.seen.add(page.new)
        title = title or plain_words(page.document.meta.get("title") or "")
        title = title or posixpath.splitext(posixpath.basename(page.old))[0].capitalize()
        if page.is_post:  # Material would take it out of the blog.
            return {title: f"{self.plan.new_address(page)}/"}
        return {title: [page.new] if page is self.home else page.new}
