"""One rebuild under `mkdocs serve`, which writes first the pages that a browser waits for.

It is MkDocs' ordinary build, so every file comes out the same. Only the order differs.
"""

import logging
import posixpath
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from proofpages.run.progress import log
from proofpages.site import host
from proofpages.site.config import listening
from proofpages.site.host import File, Files, MkDocsConfig, Page, event_priority

# After a page has been written ahead: how long a browser has to ask for it, and for what it needs.
_SECONDS_TO_ASK, _SECONDS_TO_LOAD = 10, 1


class _Outdated(BaseException):
    """Ends a build without the complaint that MkDocs makes of any other exception."""


class Rebuild(host.BasePlugin):
    """Files are known by their paths in the site."""

    def __init__(self) -> None:
        self.news = threading.Condition()
        self.over = self.outdated = False
        self.failure = ""
        # While the rebuild is put off: which files of the last site still hold.
        self.is_current: Callable[[str], bool] | None = None
        self.was_put_off = self.has_begun = False
        # Whether every page has been read, and the site has its other files.
        self.has_read_all = False
        self.files = Files([])
        self.written: set[str] = set()
        # Private files, each of which is copied once a page turns out to use it.
        self.held: dict[str, File] = {}
        self.wanted: list[str] = []
        self.unwritten: dict[str, File] = {}
        # The pages in MkDocs' own order, once they may be served one by one.
        self.pages: list[File] = []
        self.turn = 0

    def put_off(self, is_current: Callable[[str], bool]) -> None:
        """Leave the site as it is while a browser loads the page that was written ahead."""

        def is_needed() -> bool:
            pages = (path for path in self.wanted if path.endswith(".html"))
            return self.outdated or not all(map(is_current, pages))

        with self.news:
            self.is_current, self.was_put_off = is_current, True
            self.news.notify_all()
            self.news.wait_for(lambda: self.outdated or self.wanted, _SECONDS_TO_ASK)
            self.news.wait_for(is_needed, _SECONDS_TO_LOAD)
            self.is_current = None

    def run(self, build: Callable[[], None]) -> None:
        with self.news:
            if self.outdated:
                self.over = True
                self.news.notify_all()
                return
            self.has_begun = True
        said: list[logging.LogRecord] = []
        try:
            with listening(logging.ERROR, said.append), suppress(_Outdated):
                try:
                    build()
                except (Exception, SystemExit) as error:
                    explained = isinstance(error, host.MkDocsException | SystemExit)
                    log.error("%s", error if explained else repr(error), exc_info=not explained)
                    self.failure = "\n\n".join(record.getMessage() for record in said)
        finally:
            with self.news:
                self.over = True
                # They would keep the whole build in memory.
                self.pages, self.unwritten, self.held, self.files = [], {}, {}, Files([])
                self.news.notify_all()

    def end(self) -> None:
        with self.news:
            self.outdated = True
            self.news.notify_all()  # It may be put off.
            self.news.wait_for(lambda: self.over)

    def wait_for_pages(self) -> None:
        with self.news:
            self.news.wait_for(lambda: self.over or self.has_read_all or self.is_current)

    def wait_for(self, path: str) -> None:
        with self.news:
            self.wanted += [] if self.over else [path]
            self.news.notify_all()
            self.news.wait_for(lambda: self.over or self._is_written(path))

    def _is_written(self, path: str) -> bool:
        if self.is_current:
            return self.is_current(path)
        is_copied = path in self.held and self.held[path].inclusion.is_included()
        return is_copied or path in self.written

    def _end_if_outdated(self, *_: Any, **__: Any) -> None:
        if self.outdated:
            raise _Outdated

    # Each of these comes before a step whose time grows with the blog.
    @event_priority(-20)
    def _before_reading(self, files: Files, /, **_: Any) -> None:
        self._end_if_outdated()

    @event_priority(-45)
    def _before_the_blog(self, files: Files, /, **_: Any) -> None:
        self._end_if_outdated()

    on_files = host.CombinedEvent(_before_reading, _before_the_blog)
    on_nav = _end_if_outdated

    def on_pre_page(self, page: Page, /, *, config: MkDocsConfig, files: Files) -> None:
        self._end_if_outdated()
        self.files = files

    # First, before any plugin can read the list of pages.
    @event_priority(1000)
    def on_page_context(self, context: Any, /, *, page: Page, **_: Any) -> None:
        if self.over:  # A page is written ahead of the next rebuild.
            return
        if self.pages:
            self._end_if_outdated()
        queue: Any = context["pages"]  # the very list that MkDocs is working through
        with self.news:
            if self.pages:
                self.written.add(queue[self.turn - 1].dest_uri)
            else:
                self.pages, self.unwritten = list(queue), {file.dest_uri: file for file in queue}
                self.has_read_all = True
                # All else that is public has been copied or filled in by now.
                for file in self.files:
                    path = posixpath.normpath(file.dest_uri)
                    if path in self.unwritten:
                        continue
                    if file.inclusion.is_in_serve():
                        self.written.add(path)
                    else:
                        self.held[path] = file
            self.unwritten.pop(page.file.dest_uri, None)
            self.turn += 1
            while self.wanted:
                if asked := self.unwritten.get(self.wanted.pop()):
                    queue.insert(self.turn, queue.pop(queue.index(asked)))
            self.news.notify_all()
        context["pages"] = self.pages

    # Before search writes its index, which is then the same whatever was asked for.
    @event_priority(100)
    def on_post_build(self, *, config: MkDocsConfig) -> None:
        if search := host.search_plugin(config):
            order = {file.url.removeprefix("./"): at for at, file in enumerate(self.pages)}
            entries = search.search_index.entries
            entries.sort(key=lambda entry: order.get(entry["location"].partition("#")[0], 0))
