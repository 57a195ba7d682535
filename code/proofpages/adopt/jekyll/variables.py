"""What Jekyll adds to Liquid: `site`, `page` and its filters."""

import html
import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from functools import cache
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote, quote_plus

from proofpages.adopt.jekyll.permalinks import read_date, slugify
from proofpages.adopt.jekyll.source import Document, OldSite

# What the template's editor puts into the front matter of slides.
SLIDE_BREAKS = {
    "slideinit": '<section markdown="1"><section markdown="1">',
    "horizontal": '</section></section><section markdown="1"><section markdown="1">',
    "vertical": '</section><section markdown="1">',
}


class _Data(Mapping[str, Any]):
    """Read on demand: most of _data/ is saved notebooks."""

    def __init__(self, site: OldSite) -> None:
        self.site = site
        self.read = cache(site.data)

    def __getitem__(self, name: str) -> Any:
        return self.read(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self.site.data_files)

    def __len__(self) -> int:
        return len(self.site.data_files)


class Variables:
    def __init__(self, site: OldSite) -> None:
        self.site = site
        posts = [_fields(post) for post in site.posts if not post.draft]
        posts.sort(key=lambda post: (post["date"], post["path"]), reverse=True)
        self.site_fields = site.config | {
            "url": site.url,
            "baseurl": site.baseurl,
            "github": {"url": site.url + site.baseurl},
            "time": datetime.now(),
            "data": _Data(site),
            "posts": posts,
            "pages": [_fields(page) for page in site.pages],
            "categories": _grouped(posts, "categories"),
            "tags": _grouped(posts, "tags"),
        }
        self.addresses = {path: f"/{path}" for path in site.static}
        for document in [*site.pages, *site.posts]:
            self.addresses[document.path] = document.address
        for post in site.posts:
            self.addresses[PurePosixPath(post.path).stem] = post.address

    def of(self, document: Document) -> dict[str, Any]:
        breaks = SLIDE_BREAKS if document.text("layout") == "slide" else {}
        return {"site": self.site_fields, "page": breaks | _fields(document)}

    def address_of(self, name: str) -> str:
        """For {% link %} and {% post_url %}."""
        found = self.addresses.get(name.lstrip("/")) or self.addresses.get(name.split("/")[-1])
        if not found:
            raise LookupError(f"the site has no {name}")
        return quote(found)

    def filters(self) -> dict[str, Callable[..., Any]]:
        def relative_url(path: object) -> str:
            text = str(path)
            return text if "://" in text else f"{self.site.baseurl}/{text.lstrip('/')}"

        def dated(pattern: str) -> Callable[[object], str]:
            return lambda value: format(read_date(str(value), "") or "", pattern if value else "")

        return {
            "relative_url": relative_url,
            "absolute_url": lambda path: (
                path if "://" in str(path) else self.site.url + relative_url(path)
            ),
            "date_to_string": dated("%d %b %Y"),
            "date_to_long_string": dated("%d %B %Y"),
            "date_to_xmlschema": dated("%Y-%m-%dT%H:%M:%S+00:00"),
            "slugify": lambda text: slugify(str(text)),
            "xml_escape": lambda text: html.escape(str(text)),
            "cgi_escape": lambda text: quote_plus(str(text)),
            "uri_escape": lambda text: quote(str(text), safe="/:?#[]@!$&'()*+,;="),
            "number_of_words": lambda text: len(str(text).split()),
            "jsonify": lambda value: json.dumps(value, default=str),
            # The result is Markdown, and is rendered with the rest of the post.
            "markdownify": lambda text: text,
        }


def _fields(document: Document) -> dict[str, Any]:
    fields = document.matter | {"url": quote(document.address), "path": document.path}
    if document.is_post:
        fields |= {
            "title": document.title,
            "date": document.date,
            "categories": document.categories,
            "tags": document.tags,
        }
    return fields


def _grouped(posts: list[dict[str, Any]], key: str) -> dict[str, list[dict[str, Any]]]:
    groups = defaultdict(list)
    for post in posts:
        for name in post[key]:
            groups[name].append(post)
    return dict(groups)
