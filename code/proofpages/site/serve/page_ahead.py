"""Writes an edited post's page into the last build's site, ahead of the rebuild that follows.

Its time does not grow with the blog. It is the rebuild that counts: should that write another
page, browsers reload again.
"""

import os
from contextlib import suppress
from pathlib import Path
from typing import cast

from proofpages.findings import Fault
from proofpages.posts.post import Post
from proofpages.posts.reading import read_post
from proofpages.render.speaker_notes import is_deck
from proofpages.run.progress import log
from proofpages.site import host, theme
from proofpages.site.previous_site import PreviousSite
from proofpages.site.serve.build import ServedBuild


def with_new_text(build: ServedBuild, uri: str) -> Post | None:
    """Returns the post as it is now, if its address and its place in every list still hold."""
    old = build.sources.posts.get(uri)
    if not old or not old.in_blog or is_deck(old.meta) or not host.is_material(build.config):
        return None
    if uri in build.hidden or uri in build.framed or uri in build.sources.faults:
        return None
    with suppress(Fault, OSError):
        new = read_post(build.project, old.path)
        # The build checks more of a post that has cells, or a record.
        is_alike = (bool(new.cells), new.needs_record) == (bool(old.cells), old.needs_record)
        if is_alike and new.meta == old.meta:
            return new
    return None


class PageAhead:
    def __init__(self, build: ServedBuild, post: Post) -> None:
        """Writes the page. `build` must have read all of its pages and copied its other files."""
        self.by_destination = build.links.by_destination
        self.site = Path(build.config.site_dir)
        files, config = build.links.files, build.config
        page = files.src_uris[post.uri].page
        assert isinstance(page, host.Post)
        self.states = [(plugin, dict(vars(plugin))) for plugin in config.plugins.values()]
        build.take_up(post)

        if "thumbnail" not in post.meta:
            page.meta.pop("thumbnail", None)
        page.meta.pop("notebook", None)
        with build.private.not_yet_held():
            page.markdown = build.markdown(page, "")
            page.render(config, files)
        page.content = build.content(page, page.content or "")
        theme.reread(page, config, files)

        article = build.articles[post.uri]
        for uri, content in article.assets.items():
            host.write_file(content, str(self.site / uri))
        host.write_page(page, config, files, build.nav, build.env)
        for finding in article.findings:
            log.error("%s", finding)
        self.path = page.file.dest_uri
        self.written = (self.site / self.path).read_bytes()
        # The edit may have ended the use of any other private file.
        self.in_doubt = build.private.not_shown_by(self.written.decode(), self.path)

    def is_current(self, path: str) -> bool:
        """Whether the edit leaves this file of the site as it now stands."""
        if path == self.path:
            return True
        file, copy = self.by_destination.get(path), self.site / path
        if not file or file.is_documentation_page() or path in self.in_doubt:
            return False
        # The edited cells may have saved it again since it was copied.
        with suppress(OSError):
            saved = os.stat(file.abs_src_path).st_mtime_ns if file.abs_src_path else 0
            return saved <= copy.stat().st_mtime_ns
        return False

    def undo(self, rebuild: host.MkDocsConfig) -> None:
        """Go back to the last build, from a rebuild that was ended before it wrote anything."""
        cast(PreviousSite, rebuild.plugins["proofpages/previous-site"]).put_back()
        # MkDocs keeps some plugins from build to build, and they keep the newest one's objects.
        for plugin, state in self.states:
            vars(plugin).update(state)

    def is_confirmed(self) -> bool:
        """Whether the rebuild has written the same page."""
        with suppress(OSError):
            return (self.site / self.path).read_bytes() == self.written
        return False
