"""Spares Material's blog and search plugins work that a large blog cannot afford."""

import math
import re
from copy import copy
from typing import Any

from material.plugins.blog.structure import Post
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.plugins import BasePlugin, CombinedEvent, event_priority
from mkdocs.structure.files import Files
from mkdocs.structure.nav import Navigation
from mkdocs.structure.pages import Page
from mkdocs.utils.templates import TemplateContext

from proofpages.disk import digest
from proofpages.memo import Memo
from proofpages.site.config import blog_plugins

_NOT_READ = re.compile(r"(?s)<(pp-output|pp-math|aside|script|style|svg)\b.*?</\1>")
_HIGHLIGHTED = re.compile(r"(?s)<pre>.*?</pre>")
_TOKEN_TAGS = re.compile(r"</?span[^>]*>")
_SECONDS_A_PICTURE = 10


class _Posts(list[Post]):
    """Material asks of every page whether it is in this list, which would compare all titles."""

    def __init__(self, posts: list[Post]) -> None:
        super().__init__(posts)
        self.ids = set(map(id, posts))

    def __contains__(self, page: object) -> bool:
        return id(page) in self.ids or (len(self) != len(self.ids) and super().__contains__(page))


def reading_minutes(html: str, words_a_minute: int) -> int:
    """Outputs count as pictures: nobody reads a log word by word."""
    words = len(re.sub("<[^>]*>", "", _NOT_READ.sub(" ", html)).split())
    pictures = html.count("<img") + html.count("<svg")
    return max(1, math.ceil(words / words_a_minute + pictures * _SECONDS_A_PICTURE / 60))


class Shortcuts(BasePlugin):
    def __init__(self, memo: Memo) -> None:
        self.memo = memo
        self.aside: list[str] = []
        self.indexed = False

    # Just after the blog plugin has made its list.
    @event_priority(-51)
    def on_files(self, files: Files, /, *, config: MkDocsConfig) -> None:
        for plugin in blog_plugins(config):
            plugin.blog.posts = _Posts(plugin.blog.posts)

    # At -50 the blog plugin sets up a converter for each excerpt, which ours never uses.
    @event_priority(-49.9)
    def _no_extensions(
        self, markdown: str, /, *, page: Page, config: MkDocsConfig, files: Files
    ) -> None:
        self.aside = config.markdown_extensions
        if isinstance(page, Post):
            config["markdown_extensions"] = []

    @event_priority(-50.1)
    def _extensions(
        self, markdown: str, /, *, page: Page, config: MkDocsConfig, files: Files
    ) -> None:
        config["markdown_extensions"] = self.aside

    on_page_markdown = CombinedEvent(_no_extensions, _extensions)

    # Search reads each page at 0. Posts are indexed just before, or given last time's entries.
    @event_priority(0.1)
    def _index(
        self, context: TemplateContext, /, *, page: Page, config: MkDocsConfig, nav: Navigation
    ) -> None:
        search: Any = config.plugins.get("material/search")
        wanted = search and search.config.enabled and isinstance(page, Post)
        self.indexed = bool(wanted) and "search" not in page.meta
        if not self.indexed:
            return
        facts = [page.url, page.meta["title"], page.meta.get("tags"), dict(search.config)]
        key, index = digest(f"search {facts} {page.content}"), search.search_index
        if (known := self.memo.get(key)) is not None:
            index.entries += known
        else:
            # Most of a post's tags are the colours of its code.
            plain, first = copy(page), len(index.entries)
            plain.content = _HIGHLIGHTED.sub(
                lambda m: _TOKEN_TAGS.sub("", m[0]), page.content or ""
            )
            index.add_entry_from_context(plain)
            self.memo.put(key, index.entries[first:])
        page.meta["search"] = {"exclude": True}

    @event_priority(-0.1)
    def _after_search(
        self, context: TemplateContext, /, *, page: Page, config: MkDocsConfig, nav: Navigation
    ) -> None:
        if self.indexed:
            del page.meta["search"]

    on_page_context = CombinedEvent(_index, _after_search)
