"""Keeps titles, tags and names text in Material's templates and search, which escape nothing.

They become `Markup`, which a template that does escape leaves alone. This waits until every page
has been read, so that other plugins have seen the words as they were typed.
"""

import re
from collections.abc import Iterable

from jinja2 import Environment
from markupsafe import Markup, escape

from proofpages.site import host
from proofpages.site.host import Files, MkDocsConfig, Page, View
from proofpages.site.theme.pages import data, once_pages_are_read, paginated, read_pages, title_of

SITE_KEYS = ("site_name", "site_description", "site_author", "repo_name")
PAGE_KEYS = ("title", "subtitle", "description")


class Escaping(host.BasePlugin):
    # After Material's blog plugin, at -50, has written the heading of a list's further page.
    @host.event_priority(-60)
    def on_page_markdown(
        self, markdown: str, /, *, page: Page, config: MkDocsConfig, files: Files
    ) -> str | None:
        """Material makes up pages as `# name`, where the name would be read as Markdown."""
        if not isinstance(page, View) or not page.file.generated_by:
            return None
        first = paginated(page)[0]
        assert isinstance(first, View)
        if page is not first:
            page.meta["search"] = {"exclude": True}
        if "\n" in markdown:
            return None
        titled = page is not first and ("title" in first.meta or "<h1" in (first.content or ""))
        page.meta["title"] = name = title_of(first) if titled or not first.name else first.name
        return "# " + re.sub(r"[^\w ]|_", lambda sign: f"&#{ord(sign[0])};", name)

    @once_pages_are_read
    def _escape_settings(self, env: Environment, /, *, config: MkDocsConfig, files: Files) -> None:
        self.typed = {key: config[key] for key in SITE_KEYS if config[key]}
        self._escape(config, read_pages(files))

    def reread(self, page: Page, config: MkDocsConfig, files: Files) -> None:
        self._escape(config, [page])

    def _escape(self, config: MkDocsConfig, pages: Iterable[Page]) -> None:
        config.update({key: escape(value) for key, value in self.typed.items()})
        for page in pages:
            _escape_front_matter(page)

    # The tags plugin has now put each tag, as typed, among the contents of its listing's page.
    @host.event_priority(90)
    def _escape_contents(self, env: Environment, /, *, config: MkDocsConfig, files: Files) -> None:
        tag_plugins = host.theme_plugins(config, "tags")
        for listing in (each for p in tag_plugins for each in p.listings):
            names = {tree.tag.name for tree in listing}
            for heading in _headings(listing.page.toc):
                if heading.title in names:
                    heading.title = escape(heading.title)

    on_env = host.CombinedEvent(_escape_settings, _escape_contents)

    @host.event_priority(100)
    def on_post_build(self, *, config: MkDocsConfig) -> None:
        self.restore_settings(config)

    def restore_settings(self, config: MkDocsConfig) -> None:
        config.update(self.typed)


def _escape_front_matter(page: Page) -> None:
    meta = page.meta
    # Material unescapes a title that it takes from a heading, and then writes it out.
    if "title" not in meta and not page.is_homepage and "&" in str(page.title):
        meta["title"] = title_of(page)
    for key in PAGE_KEYS:
        if isinstance(meta.get(key), str):
            meta[key] = escape(meta[key])
    if authors := data(page).get("authors"):
        meta["author"] = Markup(", ").join(author["name"] for author in authors)
    elif isinstance(meta.get("author"), str):
        meta["author"] = escape(meta["author"])
    if isinstance(meta.get("tags"), list):
        meta["tags"] = [escape(tag) if isinstance(tag, str) else tag for tag in meta["tags"]]


def _headings(toc: Iterable[host.AnchorLink]) -> Iterable[host.AnchorLink]:
    for heading in toc:
        yield heading
        yield from _headings(heading.children)
