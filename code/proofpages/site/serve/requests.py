"""Lets the server answer during a rebuild, and after one that failed.

MkDocs would hold every request until it has written all pages, and for ever if it cannot.
"""

from collections.abc import Iterable
from contextlib import closing
from html import escape
from pathlib import Path
from typing import Any

from proofpages.disk import write_atomically
from proofpages.site.host import LiveReloadServer
from proofpages.site.serve.build import ServedBuild
from proofpages.site.serve.builder import Builder
from proofpages.site.serve.panel import FOLDER, Panel
from proofpages.site.serve.rebuild import Rebuild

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
    def __init__(self, server: LiveReloadServer, builder: Builder) -> None:
        self.server, self.builder = server, builder
        self.app: Any = server.get_app()
        server.set_app(self._answer)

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
        rebuild = self.builder.current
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
        build = self.builder.newest()
        if not isinstance(build, ServedBuild) or not build.is_finished:
            return None
        return Panel(build, self.server.mount_path, self.builder.ring)


def _whole(kind: str, content: bytes) -> tuple[str, Any, Any]:
    return "200 OK", [("Content-Type", kind), ("Content-Length", str(len(content)))], [content]
