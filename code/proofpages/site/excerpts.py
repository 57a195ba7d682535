"""Excerpts cut from a post's finished HTML. Material would convert the post again for each list."""

import re
from html import escape
from pathlib import Path

from material.plugins.blog.structure import Excerpt, Post
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.pages import Page
from mkdocs.structure.toc import AnchorLink, TableOfContents
from mkdocs.utils import get_relative_url

from proofpages.render.article import TOKEN
from proofpages.site.links import moved
from proofpages.tags import balanced

_ASIDES = re.compile(r'(?s)<div class="admonition.*?</div>|<(details|blockquote|li)\b.*?</\1>')
_PARAGRAPH = re.compile(r"(?ms)^<p>(.*?)</p>")


def opening(html: str, separator: str) -> str:
    """What stands above the separator, or else the first paragraph of words."""
    above, found, _ = html.partition(separator)
    if found:
        return balanced(above.removesuffix("<p>"))
    html = _ASIDES.sub("", html)
    worded = (
        p[0]
        for p in _PARAGRAPH.finditer(html)
        if re.sub("<[^>]*>", "", TOKEN.sub("", p[1])).strip()
    )
    return next(worded, "")


class CutExcerpt(Excerpt):
    def __init__(self, stock: Excerpt, html: str, config: MkDocsConfig) -> None:
        self.__dict__ = dict(vars(stock))
        self.post: Post
        self.md = None
        self.more = True
        self.html = re.sub(r'(<(?:h\d|sup|figure|span)\b[^<>]*?) id="[^"]*"', r"\1", html)
        # A site's own list templates expect the title among the content, as Material gives it.
        overrides = Path(config.theme.custom_dir or "/nowhere")
        self.titled = any(
            (overrides / name).exists() for name in ("blog.html", "partials/post.html")
        )

    def render(self, page: Page, separator: str) -> None:
        link, title = get_relative_url(self.post.url, page.url), self.post.meta["title"]
        title = title if hasattr(title, "__html__") else escape(title)
        heading = f'<h2><a class="toclink" href="{link}">{title}</a></h2>' if self.titled else ""
        self.content = heading + moved(self.html, self.post.url, page.url)
        self.toc = TableOfContents([_Entry(title, link)])


class _Entry(AnchorLink):
    def __init__(self, title: str, link: str) -> None:
        super().__init__(title, "", 2)
        self.link = link

    @property
    def url(self) -> str:
        return self.link
