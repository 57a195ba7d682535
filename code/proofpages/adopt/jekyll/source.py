"""The old site, read from disk. Nothing here writes."""

import csv
import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

from proofpages.adopt.jekyll import matter as yaml_matter
from proofpages.adopt.jekyll.matter import plain, words
from proofpages.adopt.jekyll.permalinks import page_address, post_address, read_date
from proofpages.adopt.scaffold import Settings
from proofpages.disk import read_text
from proofpages.findings import Fault, Finding, Place, UsageError
from proofpages.posts.frontmatter import BLOCK, line_of, listed

MARKDOWN = {".md", ".markdown", ".mkdown", ".mkdn", ".mkd"}
HTML = {".html", ".htm"}
DATED_NAME = re.compile(r"(\d{4}-\d{1,2}-\d{1,2})-(.+)")
GENERATED = {"_site", "node_modules", "vendor"}
# GitHub Pages makes a page of any Markdown file, but not of these.
ABOUT_THE_REPOSITORY = re.compile(r"(readme|licen[sc]es?|copying|contributing)(\.\w+)?", re.I)


@dataclass
class Document:
    """A post, draft or page of the old site."""

    path: str
    matter: dict[str, Any]
    body: str
    body_line: int
    head: str = ""  # the front matter as typed
    is_post: bool = False
    draft: bool = False
    name: str = ""
    date: datetime | None = None
    categories: list[str] = field(default_factory=list)
    address: str = ""

    def text(self, key: str) -> str:
        return plain(self.matter.get(key))

    def place(self, key: str = "") -> Place:
        is_typed = key and f"{key}:" in self.head
        return Place(self.path, 2 + line_of(self.head, key) if is_typed else 1)

    @property
    def title(self) -> str:
        # Jekyll's own fallback.
        return self.text("title") or " ".join(word.capitalize() for word in self.name.split("-"))

    @property
    def tags(self) -> list[str]:
        return words([*words([self.matter.get("tag")]), *words(self.matter.get("tags"))])

    @property
    def is_html(self) -> bool:
        return PurePosixPath(self.path).suffix.lower() in HTML


class OldSite:
    def __init__(self, root: Path) -> None:
        if not (root / "_config.yml").is_file():
            raise UsageError(
                f"{root} has no _config.yml, so it is not a Jekyll site. "
                "Give the folder that holds _config.yml and _posts/."
            )
        self.root = root.resolve()
        self.findings: list[Finding] = []
        # The files that something of the new blog is made from.
        self.used: set[str] = set()
        self._typed = self.read("_config.yml")
        self.config: dict[str, Any] = yaml_matter.load(self._typed, Place("_config.yml")) or {}
        if not isinstance(self.config, dict):
            raise Fault.at(Place("_config.yml"), "expected settings", "Write `name: value` lines.")
        self.url = self.setting("url").rstrip("/")
        self.baseurl = f"/{self.setting('baseurl').strip('/')}".rstrip("/")

        self.files = dict.fromkeys(self._walk(self.root))
        self.posts: list[Document] = []
        self.pages: list[Document] = []
        self.static: list[str] = []
        unreadable: list[Finding] = []
        for path in self.files:
            try:
                self._sort(path)
            except Fault as fault:
                unreadable += fault.findings
        if unreadable:
            raise Fault(*unreadable)

    def setting(self, key: str) -> str:
        return plain(self.config.get(key))

    def setting_place(self, key: str) -> Place:
        return Place("_config.yml", 1 + line_of(self._typed, key))

    def new_settings(self, repository_key: str) -> Settings:
        """Returns the site's name and addresses. Templates differ in the repository's key."""
        new = Settings(self.setting("title") or self.root.name, [], self.setting("description"))
        if self.url:
            host = self.url if "://" in self.url else f"https://{self.url}"
            new.site_url = f"{host}{self.baseurl}/"
        owner, repository = self.setting("github_username"), self.setting(repository_key)
        if owner and repository:
            new.repo_url = f"https://github.com/{owner}/{repository}"
        if self.setting("paginate").isdecimal():
            new.posts_per_page = int(self.setting("paginate")) or 10
        return new

    def read(self, path: str) -> str:
        self.used.add(path)
        return read_text(self.root / path, path)

    def report(self, place: Place, problem: str, remedy: str, detail: str = "") -> None:
        self.findings.append(Finding(place, problem, remedy, detail))

    @cached_property
    def data_files(self) -> dict[str, str]:
        """The files of _data/, by the name that Jekyll gives them."""
        return {
            path.removeprefix("_data/").rpartition(".")[0]: path
            for path in self.files
            if path.startswith("_data/") and path.endswith((".yml", ".yaml", ".json", ".csv"))
        }

    @cached_property
    def has_bibtex(self) -> bool:
        return any(path.endswith(".bib") for path in self.static)

    def data(self, name: str) -> Any:
        path = self.data_files[name]
        text = self.read(path)
        if path.endswith(".csv"):
            return list(csv.DictReader(text.splitlines(keepends=True)))
        if path.endswith(".json"):
            try:
                return json.loads(text)
            except json.JSONDecodeError as error:
                problem = f"this is not JSON: {error.msg}"
                raise Fault.at(Place(path, error.lineno), problem, "Correct it.") from None
        return yaml_matter.load(text, Place(path))

    def _walk(self, folder: Path) -> Iterator[str]:
        for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
            file = Path(entry.path)
            path = file.relative_to(self.root).as_posix()
            hidden = entry.name.startswith((".", "#")) or entry.name.endswith("~")
            if path in GENERATED or (hidden and entry.name not in self._list("include")):
                continue
            if entry.is_dir(follow_symlinks=False):
                yield from self._walk(file)
            elif entry.is_file() and file.resolve().is_relative_to(self.root):
                yield path
            else:
                self.report(
                    Place(path),
                    "not carried over: it is a link to a folder, or to something outside the site",
                    "Copy what it points to into the new blog, if you want it published.",
                )

    def _list(self, key: str) -> list[str]:
        return [item.strip("/") for item in words(self.config.get(key))]

    def _is_published(self, path: PurePosixPath) -> bool:
        included, excluded = self._list("include"), self._list("exclude")
        if any(part.startswith("_") and part not in included for part in path.parts):
            return False
        levels = [path, *path.parents[:-1]]
        return not any(fnmatch(str(level), rule) for level in levels for rule in excluded)

    def _sort(self, name: str) -> None:
        path = PurePosixPath(name)
        suffix = path.suffix.lower()
        if {"_posts", "_drafts"} & set(path.parts[:-1]):
            if suffix in MARKDOWN | HTML:
                self.posts.append(self._post(path))
        elif self._is_published(path) and not ABOUT_THE_REPOSITORY.fullmatch(name):
            if suffix in MARKDOWN or (suffix in HTML and self.is_template(name)):
                self.pages.append(self._page(path))
            else:
                self.static.append(name)

    def is_template(self, path: str) -> bool:
        """Whether Jekyll would render the file, not copy it."""
        with (self.root / path).open("rb") as file:
            return file.readline(80).removeprefix(b"\xef\xbb\xbf").rstrip() == b"---"

    def _document(self, path: str, kind: str) -> Document:
        text = self.read(path)
        found = BLOCK.match(text) if text.startswith("---") else None
        head, end = (found[2], found.end()) if found else ("", 0)
        own = yaml_matter.read_front_matter(head, Place(path, 2), self.findings)
        matter = self._defaults(path, kind) | own
        body_line = 1 + text.count("\n", 0, end)
        document = Document(path, matter, text[end:], body_line, head)
        document.draft = matter.get("published") is False
        return document

    def _defaults(self, path: str, kind: str) -> dict[str, Any]:
        """The config's default front matter. A longer path wins, then a scope with a type."""
        matches = []
        for rule in self.config.get("defaults") or []:
            if isinstance(rule, dict) and isinstance(rule.get("values"), dict):
                scope = rule.get("scope") or {}
                folder = plain(scope.get("path")).strip("/")
                within = not folder or fnmatch(path, folder) or fnmatch(path, f"{folder}/*")
                if within and scope.get("type", kind) == kind:
                    matches.append(((len(folder), "type" in scope), rule["values"]))
        matches.sort(key=lambda match: match[0])
        return {key: value for _, values in matches for key, value in values.items()}

    def _page(self, path: PurePosixPath) -> Document:
        page = self._document(str(path), "pages")
        page.name = path.stem
        page.address = page_address(path, page.text("permalink"), self.setting("permalink"))
        return page

    def _post(self, path: PurePosixPath) -> Document:
        folder = "_drafts" if "_drafts" in path.parts else "_posts"
        post = self._document(str(path), folder[1:])
        post.is_post = True
        post.draft |= folder == "_drafts"
        dated = DATED_NAME.fullmatch(path.stem)
        post.name = dated[2] if dated else path.stem
        self._date(post, dated[1] if dated else "")
        above = path.parts[: path.parts.index(folder)]
        named = [*words(post.matter.get("categories")), *listed(post.matter.get("category"))]
        post.categories = words([*above, *named])
        assert post.date
        post.address = post_address(
            post.text("permalink") or self.setting("permalink"),
            post.date,
            post.text("slug") or post.name,
            post.categories,
        )
        return post

    def _date(self, post: Document, in_name: str) -> None:
        zone = self.setting("timezone")
        from_name, stated = read_date(in_name, zone), read_date(post.text("date"), zone)
        saved = datetime.fromtimestamp((self.root / post.path).stat().st_mtime, UTC)
        post.date = stated or from_name or datetime(saved.year, saved.month, saved.day)
        if post.text("date") and not stated:
            problem = f"`{post.text('date')}` is not a date, so {post.date:%Y-%m-%d} was used"
            self.report(post.place("date"), problem, "Correct `date` in the new post.")
        if post.draft:
            return
        if not from_name:
            why = "its name does not begin with YYYY-MM-DD-"
        elif post.date.date() > datetime.now(UTC).date() and not self.config.get("future"):
            why = "its date is in the future"
        else:
            return
        post.draft = True
        self.report(
            post.place(),
            f"imported as a draft: Jekyll does not publish it, because {why}",
            "To publish it, remove `draft: true` from the new post.",
        )
