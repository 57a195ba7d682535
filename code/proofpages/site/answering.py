"""Lets the server answer during a rebuild, and after one that failed.

MkDocs would hold every request until it has written all pages, and for ever if it cannot.
"""

import gc
import threading
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from html import escape
from pathlib import Path
from typing import Any

from mkdocs.livereload import LiveReloadServer

from proofpages.disk import write_atomically
from proofpages.site.rebuild import Rebuild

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
    def __init__(self, server: LiveReloadServer, *, dirty: bool) -> None:
        self.server, self.build, self.dirty = server, server.builder, dirty
        self.app: Any = server.get_app()
        self.current: Rebuild | None = None
        # Always the same thread, or each would keep a build's worth of freed memory to itself.
        self.thread = ThreadPoolExecutor(1, "rebuild")
        server.builder = self._rebuild
        server.set_app(self._answer)

    def stop(self) -> None:
        if self.current:
            self.current.end()

    def _rebuild(self) -> None:
        """Browsers reload when this returns."""
        self.stop()
        self.current = rebuild = Rebuild(dirty=self.dirty)
        self.thread.submit(rebuild.run, self.build)
        rebuild.wait_for_pages()
        # The build before is all cycles. It is collected once the browser has this one's page.
        threading.Timer(0.3, gc.collect).start()

    def _answer(self, environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        if environ["PATH_INFO"].startswith("/livereload/"):
            return self.app(environ, start_response)
        heads: list[tuple[object, ...]] = []
        while True:
            rebuild = self.current
            request = self._when_ready(environ, rebuild) if rebuild else environ
            body = self.app(request, lambda *head: heads.append(head))
            # If another rebuild began meanwhile, this came from a half-written site.
            if self.current is rebuild:
                start_response(*heads[-1])
                return body
            if hasattr(body, "close"):
                body.close()

    def _when_ready(self, environ: dict[str, Any], rebuild: Rebuild) -> dict[str, Any]:
        address = environ["PATH_INFO"].encode("latin-1").decode("utf-8", "ignore")
        address += "index.html" if address.endswith("/") else ""
        rebuild.wait_for(address.removeprefix(self.server.mount_path))
        if not (rebuild.failure and address.endswith(".html")):
            return environ
        page = _FAILURE_PAGE.format(escape(rebuild.failure))
        write_atomically(Path(self.server.root, _FAILURE), page.encode(errors="replace"))
        top = self.server.mount_path.encode().decode("latin-1")
        return {**environ, "PATH_INFO": top + _FAILURE}
