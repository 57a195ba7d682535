"""Keeps each post's search entries from build to build, and makes new ones on all cores."""

from copy import copy
from functools import partial
from typing import Any

from proofpages.disk import digest
from proofpages.html import uncoloured, without
from proofpages.memo import Memo
from proofpages.site.host import Page, Post
from proofpages.site.speedups.workers import work_ahead


def index_ahead(search: Any, pages: list[Page], memo: Memo) -> None:
    """Index the posts as they are now. If a plugin then changes one, that is only wasted."""
    index = search.search_index
    usual = type(index).add_entry_from_context

    settings = digest(repr(search.config.data))

    def key(page: Page) -> str:
        facts = [page.url, *map(page.meta.get, ("title", "tags", "search")), settings]
        return digest(f"search {facts} {page.content}")

    def entries(page: Page) -> list[Any]:
        spare, plain = copy(index), copy(page)
        spare.entries, plain.content = [], uncoloured(page.content or "")
        # Search would leave out formulas too, but only after parsing each one's fifty tags.
        if "<pp-math" in plain.content:
            plain.content = without(plain.content, "pp-math")
        usual(spare, plain)
        return spare.entries

    def add(page: Page) -> None:
        if isinstance(page, Post):
            index.entries += memo.keep(key(page), partial(entries, page))
        else:
            usual(index, page)

    work_ahead(memo, ((key(p), partial(entries, p)) for p in pages if isinstance(p, Post)))
    index.add_entry_from_context = add
