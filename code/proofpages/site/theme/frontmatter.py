"""Front matter as the theme reads it: through the schema, with its paths made addresses.

A post's own was checked when it was read. But Material merges `.meta.yml` in later, and only the
theme knows a project's or member's page. What is wrong is left with the page, as data.
"""

import os
import posixpath
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from proofpages.findings import Finding, Place
from proofpages.posts.file_types import form_of
from proofpages.posts.frontmatter import line_of
from proofpages.posts.schema import KEYS, Wrong
from proofpages.site.host import Files, MkDocsConfig, Page, log
from proofpages.site.theme.pages import Data, data, read_pages


def place_of(key: str, path: Path, config: MkDocsConfig) -> Place:
    """The line of `path` that sets `key`; in a notebook, the cell of its front matter."""
    shown = Path(os.path.relpath(path, Path(config.config_file_path or ".").parent)).as_posix()
    if form_of(path) == ".ipynb":
        return Place(shown, cell=1)
    text = path.read_text("utf-8-sig") if path.is_file() else ""
    if form_of(path) == ".py":  # Its front matter is a comment.
        text = text.replace("\n# ", "\n")
    return Place(shown).down(line_of(text, key))


def findings_left(files: Files) -> Iterator[tuple[Page, Finding]]:
    """Yields what the theme has found wrong, and with which page."""
    for page in read_pages(files):
        for finding in data(page).pop("findings", ()):
            yield page, finding


class FrontMatter:
    def __init__(self, page: Page, config: MkDocsConfig, files: Files) -> None:
        self.page = page
        self.config = config
        self.files = files

    def place(self, key: str) -> Place:
        return place_of(key, Path(self.config.docs_dir, self.page.file.src_uri), self.config)

    def refuse(self, key: str, wrong: Wrong) -> None:
        data(self.page).setdefault("findings", []).append(wrong.finding(key, self.place))

    def get(self, key: str, default: Any = "") -> Any:
        """Returns the checked value, or `default` for one that is missing or wrong."""
        value = self.page.meta.get(key)
        try:
            return default if value is None else KEYS[key].check(value)
        except Wrong as wrong:
            self.refuse(key, wrong)
            return default

    def text(self, key: str) -> str:
        return str(self.get(key)).strip()

    def links(self, key: str) -> list[Data]:
        return [{**link, "url": self._address(key, link["url"])} for link in self.get(key, [])]

    def picture(self) -> str:
        return self._address("image", self.get("image"))

    def _address(self, key: str, target: str) -> str:
        """The address of a web page, or of a file beside this page or below `docs/`."""
        parts = urlsplit(target)
        if not target or parts.scheme or parts.netloc:
            return target
        path = unquote(parts.path)
        beside = posixpath.join(posixpath.dirname(self.page.file.src_uri), path)
        for candidate in (beside, path.lstrip("/")):
            if file := self.files.get_file_from_path(posixpath.normpath(candidate)):
                return f"{file.url}#{parts.fragment}" if parts.fragment else file.url
        # A warning, as MkDocs gives for a broken link in the text.
        remedy = "Give a path relative to this page, or an address that starts with `https://`."
        log.warning(Finding(self.place(key), f"there is no file `{target}`", remedy))
        return ""
