"""The files that a page, a style sheet or a drawing points to."""

import posixpath
import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

from proofpages import html
from proofpages.posts.post import Post

_MARKUP = (".html", ".htm", ".xhtml", ".svg")
# reveal.js and lazy loaders turn these into requests.
_DEFERRED = ("data-src", *(f"data-background-{kind}" for kind in ("image", "video", "iframe")))
_PREVIEWS = "meta[property^='og:'], meta[name^='twitter:'], meta[name$='_url']"
_IMPORT = re.compile(r"""@import\s*["']([^"']+)""")


def page_addresses(markup: str) -> list[str]:
    """Returns what a reader of this HTML can load or follow, without running its scripts."""
    found = html.addresses(markup)
    # Each further reading costs as much as the first, so it is made only where it can find any.
    head = markup[: max(markup.find("</head>"), 0)]
    found += [tag.get("content") for tag in html.select(head, _PREVIEWS)]
    if "data-src" in markup or "data-background-" in markup:
        deferring = html.select(markup, ", ".join(f"[{name}]" for name in _DEFERRED))
        found += [element.get(name) for element in deferring for name in _DEFERRED]
    if "@import" in markup:
        for style in html.select(markup, "style"):
            found += _IMPORT.findall(style.inner)
    if "srcdoc" in markup:
        for frame in html.select(markup, "iframe[srcdoc]"):
            found += page_addresses(frame.get("srcdoc"))
    return found


def file_addresses(path: Path) -> list[str]:
    """Returns the addresses in an HTML, SVG or CSS file, and none for any other kind."""
    suffix = path.suffix.lower()
    if suffix not in (*_MARKUP, ".css") or not path.is_file():
        return []
    text = path.read_text("utf-8-sig", "replace")
    return page_addresses(f"<style>{text}</style>" if suffix == ".css" else text)


def typed_links(post: Post) -> set[str]:
    """Returns the paths from the docs folder that a post links to, without building its page."""
    addresses = [link.address for link in post.links]
    if not post.pieces:  # It could not be read, but plain Markdown has no faults.
        from markdown_it import MarkdownIt

        addresses = page_addresses(MarkdownIt().disable("code").render(post.text))
    addresses.append(str(post.meta.get("image") or ""))
    return {path_of(address, post.uri, "/") for address in addresses} - {""}


def path_of(address: str, base: str, site_url: str) -> str:
    """Returns the path in the site that `address` means in the file `base`, or "" if outside."""
    try:
        parts = urlsplit(address)
    except ValueError:
        return ""
    site, path = urlsplit(site_url), unquote(parts.path)
    if not path or parts.scheme not in ("", "http", "https"):
        return ""
    if parts.netloc and parts.netloc.lower() != site.netloc.lower():
        return ""
    if not path.startswith("/"):
        return posixpath.normpath(posixpath.join(posixpath.dirname(base), path))
    top = unquote(site.path)
    return posixpath.normpath(path.removeprefix(top)) if path.startswith(top) else ""
