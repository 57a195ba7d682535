"""The people of `.authors.yml`: on their posts, on their own pages and on the members page."""

import posixpath
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from jinja2 import Environment

from proofpages.findings import Finding
from proofpages.posts.frontmatter import listed
from proofpages.posts.schema import KEYS, Wrong
from proofpages.site import host
from proofpages.site.host import Author, BasePlugin, BlogPlugin, Files, MkDocsConfig, Page, log
from proofpages.site.theme.citing import is_group
from proofpages.site.theme.frontmatter import FrontMatter, place_of
from proofpages.site.theme.pages import (
    Data,
    blog_path,
    data,
    once_pages_are_read,
    paginated,
    read_pages,
)
from proofpages.site.theme.portable import opening_of


def person(name: str, role: str = "", avatar: str = "", url: str = "") -> Data:
    words = [word for word in name.split() if word[0].isalnum()]
    initials = "".join(word[0] for word in words[:1] + words[1:][-1:]).upper()
    shown = {"name": name, "initials": initials, "role": role, "avatar": avatar, "url": url}
    return {**shown, "group": is_group(name)}


def _guest(name: str, post: Page) -> Data:
    """An author who is not in `.authors.yml`, with what Quarto's form of `author` says of them."""
    people = (each for each in post.meta.get("author-details") or () if isinstance(each, dict))
    described = (each for each in people if each.get("name") == name)
    details: Data = next(described, {})
    affiliation = details.get("affiliation", "")
    guest = person(name, affiliation, url=details.get("url", ""))
    guest["group"] |= bool(details.get("literal"))
    return guest | {"affiliation": affiliation}


def _names(author: Any) -> list[str]:
    return [name.strip() for name in listed(author) if isinstance(name, str) and name.strip()]


def _plain(name: str) -> str:
    return " ".join(name.casefold().split())


class Members(BasePlugin):
    # Before the blog plugin reads the posts (-50).
    def on_files(self, files: Files, /, *, config: MkDocsConfig) -> None:
        # For each post, the keys of the members whom it names under `author`, by those names.
        self.named: dict[str, dict[str, str]] = {}
        for blog in host.blogs(config):
            authors: dict[str, Author] = blog.authors if blog.config.authors else {}
            keys = {_plain(key): key for key in authors}
            keys |= {_plain(author.name): key for key, author in authors.items()}
            host.on_each_post(blog, partial(self._credit, keys))

    def _credit(self, keys: dict[str, str], post: host.Post) -> None:
        """Material lists a post on a member's page only if `authors` has their key."""
        try:
            names = _names(KEYS["author"].check(post.meta.get("author") or []))
        except Wrong:  # It is reported with the rest of the front matter.
            return
        named = {name: keys[_plain(name)] for name in names if _plain(name) in keys}
        self.named[post.file.src_uri] = named
        if named:
            credited = list(dict.fromkeys([*post.config.authors, *named.values()]))
            post.config.authors = post.meta["authors"] = credited

    @once_pages_are_read
    def on_env(self, env: Environment, /, *, config: MkDocsConfig, files: Files) -> None:
        shown: dict[str, Data] = {}
        for blog in host.blogs(config):
            authors: dict[str, Author] = blog.authors if blog.config.authors else {}
            members = {key: _member(key, authors[key], blog, config, files) for key in authors}
            by_name = {member["name"]: member for member in members.values()}
            shown |= {name: member for name, member in by_name.items() if not member["hidden"]}
            for post in blog.blog.posts:
                named = self.named.get(post.file.src_uri, {})
                keys = [key for key in post.config.authors if key not in named.values()]
                people = [members[key] for key in keys if key in members]
                for name in _names(FrontMatter(post, config, files).get("author")):
                    people.append(members[named[name]] if name in named else _guest(name, post))
                data(post)["authors"] = list({p["name"]: p for p in people}.values())
        for page in read_pages(files):
            if page.meta.get("list") == "members":
                data(page)["members"] = list(shown.values())
                page.meta.setdefault("template", "proofpages/directory.html")


def _member(key: str, author: Author, blog: BlogPlugin, config: MkDocsConfig, files: Files) -> Data:
    pattern = blog.config.authors_profiles_url_format
    path = blog_path(blog, pattern, slug=author.slug or key, name=author.name)
    file = files.get_file_from_path(path) if blog.config.authors_profiles else None
    avatar = _avatar(key, author, blog, config, files)
    member = person(author.name, author.description, avatar, author.url or "")
    member.update(links=[], hidden=False)
    if file is None or file.page is None:
        return member
    front = FrontMatter(file.page, config, files)
    # Material fills in a missing `url` with the address of the member's page.
    elsewhere = author.url and author.url != file.url
    website = [{"title": "Website", "url": author.url}] if elsewhere else []
    member.update(
        url=file.url, links=website + front.links("links"), hidden=front.get("hidden", False)
    )
    member["group"] = front.get("group", member["group"])
    member["bio"] = opening_of(file.page.content or "")
    for page in paginated(file.page):
        data(page)["member"] = member
        if "<h1" not in (page.content or ""):
            page.meta.setdefault("title", author.name)
        # Material makes a profile only for a member who has written a post.
        page.meta.setdefault("template", "blog.html")
    return member


def _avatar(key: str, author: Author, blog: BlogPlugin, config: MkDocsConfig, files: Files) -> str:
    if not author.avatar or urlsplit(author.avatar).netloc:
        return author.avatar
    path = posixpath.normpath(author.avatar.lstrip("/"))
    # Material takes `avatar` for an address, which differs from the path for a post's own files.
    file = files.get_file_from_path(path) or next((f for f in files if f.url == path), None)
    if file:
        return file.url
    source = Path(config.docs_dir, blog.config.authors_file.format(blog=blog.config.blog_dir))
    remedy = 'Give its path below the docs folder, or `avatar: ""` for initials.'
    log.warning(Finding(place_of(key, source, config), f"there is no picture `{path}`", remedy))
    return ""
