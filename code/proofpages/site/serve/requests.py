"""Lets the server answer during a rebuild, and after one that failed.

MkDocs would hold every request until it has written all pages, and for ever if it cannot.
"""

import gc
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing, suppress
from html import escape
from pathlib import Path
from typing import Any

from proofpages.disk import write_atomically
from proofpages.posts.file_types import FORMS, form_of
from proofpages.site.build import Build
from proofpages.site.host import LiveReloadServer, MkDocsConfig, has_unknown_plugins
from proofpages.site.serve.build import ServedBuild
from proofpages.site.serve.changes import Changes, only_file
from proofpages.site.serve.page_ahead import PageAhead, with_new_text
from proofpages.site.serve.panel import FOLDER, Panel
from proofpages.site.serve.rebuild import Rebuild
from proofpages.site.serve.watcher import state_of
from proofpages.site.speedups import wanted

# A file of the site, so that the server adds its script for reloading.
_FAILURE = ".failure.html"
_FAILURE_PAGE = """\
<!doctype html><html lang="en"><meta charset="utf-8"><title>The site was not built</title>
<meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">
<link rel="icon" href="data:,">
<body style="font-family: system-ui; max-width: 50rem; margin: 2rem auto; padding: 1rem">
<h1>The site was not built</h1><pre style="white-space: pre-wrap; overflow-wrap: anywhere">{}</pre>
<p>This page reloads when you save a change.</p></body></html>
"""


class Answering:
    def __init__(
        self,
        server: LiveReloadServer,
        config: MkDocsConfig,
        newest: Callable[[], Build],
        ring: Callable[[], None],
    ) -> None:
        """`newest` gives the build that began last, and `ring` asks for another."""
        self.server, self.build, self.dirty = server, server.builder, newest().dirty
        self.newest, self.ring = newest, ring
        self.app: Any = server.get_app()
        self.current: Rebuild | None = None
        # Always the same thread, or each would keep a build's worth of freed memory to itself.
        self.thread = ThreadPoolExecutor(1, "rebuild")
        self.working: list[Future[None]] = []
        self.settings = Path(config.config_file_path)
        # Whether the site and the newest build can take a page ahead.
        self.is_sound = True
        self.changes = Changes(server, config) if wanted("page-ahead") else None
        self.take_part(config)
        server.builder = self._rebuild
        server.set_app(self._answer)

    def take_part(self, config: MkDocsConfig) -> None:
        """Join the build that begins, unless a plugin may need the main thread or edit late."""
        early = not (self.dirty or config.strict or has_unknown_plugins(config))
        early = early and wanted("page-order")
        # The next build is like this one only while the settings are the same.
        self.early_with = state_of(self.settings) if early else None
        if early and self.current:
            config.plugins["proofpages/rebuild"] = self.current

    def stop(self) -> None:
        if self.current:
            self.current.end()
        wait(self.working)

    def _rebuild(self) -> None:
        """Browsers reload when this returns."""
        last = self.current
        is_early = self.early_with and self.early_with == state_of(self.settings)
        changed = self.changes.take() if self.changes else set()
        is_one_post = is_early and sum(form_of(path) in FORMS for path in changed) == 1
        if is_one_post and last and not last.was_put_off:
            last.wait_for_pages()  # which is quicker than to begin again
        self.stop()
        self.current = rebuild = Rebuild()
        if is_early:
            self.working = [self.thread.submit(self._run, rebuild, changed)]
            rebuild.wait_for_pages()
        else:
            self._run(rebuild, set())

    def _run(self, rebuild: Rebuild, changed: set[Path]) -> None:
        ahead = self._page_ahead(changed) if self.is_sound else None
        if ahead:
            rebuild.put_off(ahead.is_current)
        rebuild.run(self.build)
        if not rebuild.has_begun:
            self.is_sound = bool(ahead)
            return
        self.is_sound = rebuild.has_read_all and not rebuild.failure
        if ahead and rebuild.outdated and not rebuild.has_read_all and not rebuild.failure:
            ahead.undo(self.newest().config)
            self.is_sound = True
        elif ahead and not rebuild.outdated and (rebuild.failure or not ahead.is_confirmed()):
            self.ring()
        # The build before is all cycles. It is collected once the browser has its page.
        threading.Timer(0.3, gc.collect).start()

    def _page_ahead(self, changed: set[Path]) -> PageAhead | None:
        """Writes the page of the post whose text is all that has changed, if there is one."""
        build = self.newest()
        # Whatever goes wrong here does so again in the rebuild, which reports it.
        with suppress(Exception, SystemExit):
            uri = only_file(changed, build)
            if uri and isinstance(build, ServedBuild) and (post := with_new_text(build, uri)):
                return PageAhead(build, post)
        return None

    def _answer(self, environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        if environ["PATH_INFO"].startswith("/livereload/"):
            return self.app(environ, start_response)
        while True:
            rebuild, stage = self._stage()
            status, headers, body = self._response(environ, rebuild)
            # If another rebuild began meanwhile, this came from a half-written site.
            if self._stage() == (rebuild, stage):
                start_response(status, headers)
                return body
            if hasattr(body, "close"):
                body.close()

    def _stage(self) -> tuple[Rebuild | None, bool]:
        """Returns the newest rebuild, and whether it has begun to change the site."""
        rebuild = self.current
        return rebuild, bool(rebuild and rebuild.has_begun)

    def _response(self, environ: dict[str, Any], rebuild: Rebuild | None) -> tuple[str, Any, Any]:
        top = self.server.mount_path.encode().decode("latin-1")  # as WSGI spells it
        path = environ["PATH_INFO"].removeprefix(top).encode("latin-1").decode("utf-8", "ignore")
        path += "index.html" if environ["PATH_INFO"].endswith("/") else ""

        def ask(address: str) -> tuple[str, Any, Any]:
            head: list[Any] = []
            body = self.app({**environ, "PATH_INFO": address}, lambda *said: head.extend(said))
            return head[0], head[1], body

        # Broken links are looked for in the whole site. The panel's other needs wait for no page.
        if rebuild and path.startswith(FOLDER) and path != f"{FOLDER}links":
            rebuild.wait_for_pages()
        elif rebuild:
            rebuild.wait_for(path)
        panel = self._panel()
        if panel and path.startswith(FOLDER):
            own = panel.answer(path.removeprefix(FOLDER), environ.get("QUERY_STRING", ""))
            return _whole(*own) if own else ask(environ["PATH_INFO"])
        if not path.endswith(".html"):
            return ask(environ["PATH_INFO"])
        if rebuild and rebuild.failure:
            page = _FAILURE_PAGE.format(escape(rebuild.failure))
            write_atomically(Path(self.server.root, _FAILURE), page.encode(errors="replace"))
            return ask(top + _FAILURE)
        status, headers, body = ask(environ["PATH_INFO"])
        # Asked for by name, this page reloads too, so a tab finds a post that comes back.
        if status.startswith("404"):
            return status, *ask(f"{top}404.html")[1:]
        if not panel or not status.startswith("200"):
            return status, headers, body
        with closing(body):
            page = panel.added_to(b"".join(body).decode(errors="surrogateescape"), path)
        return _whole("text/html", page.encode(errors="surrogateescape"))

    def _panel(self) -> Panel | None:
        build = self.newest()
        if not isinstance(build, ServedBuild) or not build.is_finished:
            return None
        return Panel(build, self.server.mount_path, self.ring)


def _whole(kind: str, content: bytes) -> tuple[str, Any, Any]:
    return "200 OK", [("Content-Type", kind), ("Content-Length", str(len(content)))], [content]
