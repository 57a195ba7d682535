"""Which pages are drafts, and keeping them out of a build."""

import posixpath
import re
from collections.abc import Collection
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from proofpages.disk import read_text
from proofpages.findings import Fault
from proofpages.posts import schema
from proofpages.posts.metadata import FOLDER_SETTINGS, read_settings
from proofpages.posts.post import Post
from proofpages.project import Project
from proofpages.site import host
from proofpages.site.host import MkDocsConfig, theme_plugins

_SAYS_DRAFT = re.compile(r"""\bdraft["']?[ \t]*:[ \t]*["']?(?i:true|yes)\b""")


def says_draft(text: str) -> bool:
    """Whether front matter that cannot be read still shows that its page is a draft."""
    opening = "".join(re.split("(?<!-)---(?!-)", text, maxsplit=2)[:2])
    return bool(_SAYS_DRAFT.search(opening))


class Drafts:
    """Tells drafts by their own front matter, or else by the nearest folder that says."""

    def __init__(self, config: MkDocsConfig, project: Project) -> None:
        self.project = project
        blogs = zip(host.blogs(config), project.posts, strict=True)
        self.by_date = [folder for blog, folder in blogs if blog.config.draft_if_future_date]
        materials = [plugin.config.meta_file for plugin in theme_plugins(config, "meta")]
        self.settings_files = (*FOLDER_SETTINGS, *(materials or [".meta.yml"]))
        self.folders: dict[str, bool | None] = {}

    def includes(self, post: Post) -> bool:
        """Whether the page is a draft. Raises a fault for a folder's unreadable settings."""
        if isinstance(post.meta.get("draft"), bool):
            return post.draft
        if post.ordinary and not post.meta and post.text.lstrip().startswith("---"):
            return says_draft(post.text) or bool(self._inherited(post.uri))
        if (inherited := self._inherited(post.uri)) is not None:
            return inherited
        is_ahead = post.created[:10] > datetime.now(UTC).date().isoformat()
        return is_ahead and any(map(post.path.is_relative_to, self.by_date))

    def covers(self, uri: str) -> bool:
        """Whether a file lies in a folder of drafts, or in one whose settings cannot be read."""
        try:
            return bool(self._inherited(uri))
        except Fault:
            return True

    def _inherited(self, uri: str) -> bool | None:
        folder = posixpath.dirname(uri)
        if folder not in self.folders:
            setting = self._setting_of(self.project.docs / folder)
            if setting is None and folder:
                setting = self._inherited(folder)
            self.folders[folder] = setting
        return self.folders[folder]

    def _setting_of(self, folder: Path) -> bool | None:
        for path in filter(Path.is_file, (folder / name for name in self.settings_files)):
            name = self.project.name(path)
            text = read_text(path, name)
            # A `.meta.yml` is Material's, which may read what we cannot.
            if "draft" not in text:
                continue
            settings = read_settings(text, name)
            settings.values = {"draft": settings.values.get("draft")}
            if findings := [*settings.findings, *schema.check(settings, [schema.ANY])]:
                raise Fault(*findings)
            if settings.values["draft"] is not None:
                return settings.values["draft"]
        return None


def nav_without(nav: Any, hidden: Collection[str]) -> Any:
    """Returns the menu of mkdocs.yml less these pages, and less the sections that this empties."""
    if isinstance(nav, str):
        return None if posixpath.normpath(nav.lstrip("/")) in hidden else nav
    if isinstance(nav, list) and nav:
        entries = [nav_without(entry, hidden) for entry in nav]
        return [entry for entry in entries if entry is not None] or None
    if isinstance(nav, dict) and nav:
        titled = {title: nav_without(entry, hidden) for title, entry in nav.items()}
        return {title: entry for title, entry in titled.items() if entry is not None} or None
    return nav
