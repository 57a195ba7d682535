"""Lets the server answer as soon as the page that is asked for has been written.

MkDocs would hold every request until it has written all pages. The build stays its ordinary
one, so a page comes out the same: it only goes on in a thread, and takes wanted pages first.
"""

import threading
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.livereload import LiveReloadServer
from mkdocs.plugins import BasePlugin, event_priority
from mkdocs.structure.files import File, Files
from mkdocs.structure.nav import Navigation
from mkdocs.structure.pages import Page
from mkdocs.utils.templates import TemplateContext

from proofpages.run.progress import log

# These neither change a written page nor mind the order. Others may, if they have these events.
_KNOWN = (
    "proofpages.",
    "mkdocs_jupyter.",
    *(f"material.plugins.{n}." for n in ("blog", "search", "tags")),
)
_LATE_EVENTS = ("on_page_context", "on_post_page", "on_post_build")


class _Outdated(BaseException):
    """Ends a build without the complaint that MkDocs makes of any other exception."""


class Rebuild(BasePlugin):
    """One rebuild, and how far it has come. Files are known by their paths in the site."""

    def __init__(self) -> None:
        self.news = threading.Condition()
        self.over = self.outdated = False
        self.error: BaseException | None = None
        self.written: set[str] = set()
        self.wanted: list[str] = []
        self.unwritten: dict[str, File] = {}
        # The pages in MkDocs' own order, once it has begun to write them.
        self.pages: list[File] = []
        self.turn = 0

    def run(self, build: Callable[[], None]) -> None:
        try:
            build()
        except _Outdated:
            pass
        except BaseException as error:
            self.error = error
            if self.pages:  # MkDocs has been told that all went well.
                log.error("The rebuild stopped before it had written every page: %r", error)
        with self.news:
            self.over = True
            # A finished build is large, and is not needed to answer.
            self.pages, self.unwritten, self.files = [], {}, Files([])
            self.news.notify_all()

    def wait_for(self, path: str | None) -> None:
        """Until that file is whole. Without one, until any page can be had."""
        with self.news:
            self.wanted += [path] if path else []
            self.news.wait_for(lambda: self.over or (path in self.written if path else self.pages))

    def on_pre_page(self, page: Page, /, *, config: MkDocsConfig, files: Files) -> None:
        self.files = files
        if self.outdated:
            raise _Outdated

    # First, before any plugin can read the list of pages.
    @event_priority(1000)
    def on_page_context(
        self, context: TemplateContext, /, *, page: Page, config: MkDocsConfig, nav: Navigation
    ) -> None:
        if self.outdated:
            raise _Outdated
        queue: Any = context["pages"]  # the very list that MkDocs is working through
        with self.news:
            if self.pages:
                self.written.add(queue[self.turn - 1].dest_uri)
            elif all(map(_is_harmless, config.plugins.values())):
                self.pages, self.unwritten = list(queue), {file.dest_uri: file for file in queue}
                copied = {file.dest_uri for file in self.files} - self.unwritten.keys()
                self.written = (
                    copied - set(config.theme.static_templates) - set(config.extra_templates)
                )
            else:
                return
            self.unwritten.pop(page.file.dest_uri, None)
            self.turn += 1
            while self.wanted:
                if file := self.unwritten.get(self.wanted.pop()):
                    queue.insert(self.turn, queue.pop(queue.index(file)))
            self.news.notify_all()
        context["pages"] = self.pages

    # Before search writes its index, which is then the same whatever was asked for.
    @event_priority(100)
    def on_post_build(self, *, config: MkDocsConfig) -> None:
        search: Any = config.plugins.get("material/search")
        if self.pages and search and search.config.enabled:
            order = {file.url.removeprefix("./"): at for at, file in enumerate(self.pages)}
            entries = search.search_index.entries
            entries.sort(key=lambda entry: order.get(entry["location"].partition("#")[0], 0))


def _is_harmless(plugin: object) -> bool:
    known = type(plugin).__module__.startswith(_KNOWN)
    return known or not any(hasattr(plugin, event) for event in _LATE_EVENTS)


class Answering:
    def __init__(self, server: LiveReloadServer) -> None:
        self.mount_path, self.build, self.app = server.mount_path, server.builder, server.get_app()
        self.current: Rebuild | None = None
        self.thread: threading.Thread | None = None
        server.builder = self._rebuild
        server.set_app(self._answer)

    def stop(self) -> None:
        if self.current and self.thread:
            self.current.outdated = True
            self.thread.join()

    def _rebuild(self) -> None:
        self.stop()
        self.current = rebuild = Rebuild()
        self.thread = threading.Thread(target=rebuild.run, args=[self.build])
        self.thread.start()
        rebuild.wait_for(None)
        if rebuild.error and not rebuild.turn:
            raise rebuild.error

    def _answer(self, environ: Any, start_response: Any) -> Iterable[bytes]:
        assert self.app
        address = environ["PATH_INFO"].encode("latin-1").decode("utf-8", "ignore")
        if address.startswith("/livereload/"):
            return self.app(environ, start_response)
        path = address.removeprefix(self.mount_path) + ("index.html" if address[-1:] == "/" else "")
        while True:
            if rebuild := self.current:
                rebuild.wait_for(path or "/")
            starts: list[Callable[[], object]] = []
            body = self.app(environ, lambda *head: starts.append(partial(start_response, *head)))
            # If another rebuild began meanwhile, this came from a half-written site.
            if self.current is rebuild:
                starts[-1]()
                return body
            getattr(body, "close", tuple)()
