"""What surrounds a post's text: its header, contents, end matter, and the posts it leads to."""

import html
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import lru_cache
from typing import Any

from babel.dates import format_date, format_datetime
from jinja2 import Environment

from proofpages.site import host
from proofpages.site.host import Files, MkDocsConfig, Page, Post
from proofpages.site.theme import related
from proofpages.site.theme.citing import citation
from proofpages.site.theme.frontmatter import FrontMatter
from proofpages.site.theme.pages import Data, data, link_to, once_pages_are_read, title_of

_OFFERED_WHEN_LOST = 5


def newest_first(posts: Iterable[Post]) -> list[Post]:
    """By date alone: Material's own order puts pinned posts first."""
    return sorted(posts, key=lambda post: post.config.date.created, reverse=True)


def address_of(page: Page, key: str, files: Files) -> str:
    """The address of a file that the renderer made for `page`, or nothing."""
    path = page.meta.get(key)
    file = files.get_file_from_path(path) if isinstance(path, str) else None
    return file.url if file else ""


def thumbnail_of(post: Post, files: Files) -> str:
    return address_of(post, "thumbnail", files)


class Posts(host.BasePlugin):
    @once_pages_are_read
    def on_env(self, env: Environment, /, *, config: MkDocsConfig, files: Files) -> None:
        self.files = files
        for blog in host.blogs(config):
            posts = newest_first(blog.blog.posts)
            for post in posts:
                data(post).update(_described(post, blog, config, files))
                self.reread(post, config, files)
            _connect(posts)

    def reread(self, post: Post, config: MkDocsConfig, files: Files) -> None:
        """Note what depends on the post's text."""
        data(post).update(
            minutes=post.config.readtime,
            thumbnail=thumbnail_of(post, files) or data(post)["image"],
            contents=_contents(post.toc),
            notebook=address_of(post, "notebook", files),
        )

    def on_template_context(
        self, context: Any, /, *, template_name: str, config: MkDocsConfig
    ) -> None:
        if template_name == "404.html":
            posts = newest_first(post for blog in host.blogs(config) for post in blog.blog.posts)
            context["newest_posts"] = [data(post) for post in posts[:_OFFERED_WHEN_LOST]]

    # After the tags plugin has linked the tags, and after search has indexed the content.
    @host.event_priority(-10)
    def on_page_context(
        self, context: Any, /, *, page: Page, config: MkDocsConfig, **_: Any
    ) -> None:
        if isinstance(page, Post):
            tags: Any = () if "tags" in page.meta["hide"] else context.get("tags", ())
            data(page)["tags"] = [{"title": tag.name, "url": tag.url or ""} for tag in tags]
            data(page)["links"] = list(_links(page.config.links or ()))
        elif url := address_of(page, "notebook", self.files):
            # In the content, because a site's own `main.html` may replace any block.
            href = html.escape(f"{context['base_url']}/{url}")
            link = f'<a class="pp-download" href="{href}" download>Download notebook</a>'
            page.content = f"{link}\n{page.content}"


def _described(post: Post, blog: host.BlogPlugin, config: MkDocsConfig, files: Files) -> Data:
    front = FrontMatter(post, config, files)
    dates = post.config.date
    style = (blog.config.post_date_format, config.theme["language"])
    title = title_of(post)
    projects, authors = _projects(post), data(post)["authors"]
    doi = re.sub(r"^(https?://(dx\.)?doi\.org/|doi:\s*)", "", front.text("doi"))
    url = post.canonical_url or ""
    return {
        **link_to(post),
        "subtitle": front.text("subtitle"),
        "date": _date(dates.created, *style),
        "updated": _date(dates.updated, *style) if dates.updated else None,
        "draft": bool(post.config.draft),
        "pinned": post.config.pin,
        "image": front.picture(),
        "image_alt": front.text("image-alt"),
        "projects": projects,
        # Of several, the first that the post names.
        "series": next((project["series"] for project in projects if project["series"]), None),
        "blog": link_to(blog.blog),
        "keywords": front.get("tags", []),
        "workflow": front.get("workflow", False),
        "references": front.links("references"),
        "doi": doi,
        "cite": citation(title, authors, dates.created, config.site_name, url, doi),
        "edit": post.edit_url or "",
        "comments": front.get("comments", True),
    }


def _projects(post: Post) -> list[Data]:
    """The post's projects, each with the post's place in it if it is a series of several parts."""
    places = data(post).pop("series_by_project", {})
    places = {url: place for url, place in places.items() if place["parts"] > 1}
    return [{**link_to(view), "series": places.get(view.url)} for view in post.categories]


def _connect(posts: list[Post]) -> None:
    each = [data(post) for post in posts]
    briefs = [{"title": p["title"], "url": p["url"], "date": p["date"]["text"]} for p in each]
    recent = related.by_same_author([[author["name"] for author in p["authors"]] for p in each])
    similar = related.by_shared_tags([_topics(post) for post in each])
    for at, post in enumerate(each):
        post["recent"] = [briefs[other] for other in recent[at]]
        post["similar"] = [briefs[other] for other in similar[at]]
        if series := post.get("series"):
            post["previous"], post["next"] = series["previous"], series["next"]
        else:
            post["previous"] = briefs[at + 1] if at + 1 < len(each) else None
            post["next"] = briefs[at - 1] if at else None


def _topics(post: Data) -> frozenset[str]:
    """A shared project counts as one more shared tag."""
    tags = [f"tag {tag.casefold()}" for tag in post["keywords"]]
    return frozenset(tags + [f"project {project['url']}" for project in post["projects"]])


def _date(moment: datetime, style: str, language: str) -> Data:
    # Equal moments in different time zones can fall on different days, so the cache sees no zone.
    text = _in_words(moment.replace(tzinfo=None), style, language)
    return {"iso": moment.isoformat(), "day": moment.date().isoformat(), "text": text}


@lru_cache(maxsize=4096)
def _in_words(moment: datetime, style: str, language: str) -> str:
    write = format_date if style in ("full", "long", "medium", "short") else format_datetime
    return write(moment, format=style, locale=language.replace("-", "_"))


def _contents(toc: Iterable[host.AnchorLink]) -> list[Data]:
    """Two levels of headings. Their titles are HTML."""
    return [
        {
            "html": heading.title,
            "url": heading.url,
            "children": [{"html": child.title, "url": child.url} for child in heading.children],
        }
        for heading in toc
    ]


def _links(items: Iterable[Any]) -> Iterator[Data]:
    """Material's `links:`, flattened. Titles that it took from other pages are HTML."""
    for item in items:
        if item.children:
            yield from _links(item.children)
        elif url := getattr(item, "url", None):
            yield {"title": html.unescape(str(item.title or url)), "url": url}
