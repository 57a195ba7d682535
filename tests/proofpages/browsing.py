"""A real browser, and a server on this machine for it to visit.

def test_a_page(serve, visit, tmp_path):
    tab = visit(serve(tmp_path / "site") + "posts/first/", width=PHONE, scheme="dark")
    assert tab.page.locator("h1").inner_text() == "First"
    assert tab.problems() == []
"""

import os
import re
import shutil
import threading
from contextlib import ExitStack, contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest

PHONE = 375
DESKTOP = 1440
HOW_TO_GET_ONE = (
    "No Chromium found. Install your system's `chromium` package, "
    "or run: .venv/bin/playwright install chromium"
)


class Pages(SimpleHTTPRequestHandler):
    """Serves a folder below `prefix` and nothing above it, as GitHub project pages do."""

    def __init__(self, *args, prefix, **kwargs):
        self.prefix = prefix
        super().__init__(*args, **kwargs)

    def send_head(self):
        if not self.path.startswith(self.prefix):
            return self.send_error(404)
        return super().send_head()

    def translate_path(self, path):
        return super().translate_path("/" + path.removeprefix(self.prefix))

    def log_message(self, *args):
        pass


@contextmanager
def serving(folder, prefix="/lab/blog/"):
    """Yield the address of `folder`. It is a sub-path, so that root-relative links fail."""
    handler = partial(Pages, directory=str(folder), prefix=prefix)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}{prefix}"
        finally:
            server.shutdown()


class Tab:
    """A Playwright `page`, and what went wrong in it. Outside requests are noted, never sent."""

    def __init__(self, context, url):
        self.page = context.new_page()
        self.errors = []
        self.outside = []
        self.requested = []
        # With a pattern, the other requests need not wait for Python.
        own = re.escape(urlsplit(url).netloc)
        context.route(re.compile(rf"^\w+://(?!{own}/|/)"), self._refuse)
        self.page.on("request", lambda request: self.requested.append(request.url))
        self.page.on("pageerror", lambda error: self.errors.append(f"script: {error}"))
        self.page.on("console", self._logged)
        self.page.on("response", self._answered)
        self.page.on("requestfailed", self._failed)
        self.page.goto(url)

    def open(self, url):
        """Go on to another page, and forget what the last one did."""
        for notes in (self.errors, self.outside, self.requested):
            notes.clear()
        self.page.goto(url)

    def _refuse(self, route):
        self.outside.append(route.request.url)
        route.abort()

    def _logged(self, message):
        if message.type == "error":
            self.errors.append(f"console: {message.text}")

    def _answered(self, response):
        if response.status >= 400:
            self.errors.append(f"{response.status}: {response.url}")

    def _failed(self, request):
        # Leaving a page cancels whatever it was still loading.
        if request.failure != "net::ERR_ABORTED":
            self.errors.append(f"{request.failure}: {request.url}")

    def problems(self):
        """Console errors, failed or outside requests, and sideways scroll."""
        found = [*self.errors, *(f"outside request: {url}" for url in self.outside)]
        extra = self.page.evaluate(
            "document.documentElement.scrollWidth - document.documentElement.clientWidth"
        )
        return [*found, f"scrolls sideways by {extra} px"] if extra > 0 else found

    def barriers(self, rules=None):
        """Serious and critical axe-core findings; with `rules`, those of the named rules only."""
        from axe_playwright_python.base import AXE_SCRIPT

        options = {"resultTypes": ["violations"]}
        if rules:
            options["runOnly"] = rules
        self.page.evaluate(f"() => {{ {AXE_SCRIPT}\n}}")
        violations = self.page.evaluate("async o => (await axe.run(o)).violations", options)
        return [
            f"{violation['id']}: {node['html'][:160]} {node.get('failureSummary', '')}"
            for violation in violations
            if violation["impact"] in ("serious", "critical")
            for node in violation["nodes"][:3]
        ]


def _no_browser(reason):
    if os.environ.get("CI"):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


# Playwright keeps an event loop running in this thread, which would break tests that start their
# own. So the browser lives no longer than the module that asked for it.
@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        # The shell draws no window around a page, which is over half the cost of a short visit.
        names = ["chromium-headless-shell", "chromium", "chromium-browser"]
        names += [playwright.chromium.executable_path, "google-chrome"]
        path = next(filter(None, map(shutil.which, names)), None)
        if path is None:
            _no_browser(HOW_TO_GET_ONE)
        # WebGL has to work on machines with no graphics card.
        with playwright.chromium.launch(
            executable_path=path, args=["--enable-unsafe-swiftshader"]
        ) as chromium:
            yield chromium


@pytest.fixture
def serve():
    """`serve(folder)` gives the folder's address, with a closing slash."""
    with ExitStack() as stack:
        yield lambda *args, **kwargs: stack.enter_context(serving(*args, **kwargs))


@pytest.fixture
def visit(browser):
    """`visit(url)` opens a `Tab` in a fresh profile. Further options go to Playwright."""
    with ExitStack() as stack:

        def open_tab(url, *, width=DESKTOP, scheme="light", javascript=True, **options):
            context = browser.new_context(
                viewport={"width": width, "height": 900},
                color_scheme=scheme,
                java_script_enabled=javascript,
                **options,
            )
            return Tab(stack.enter_context(context), url)

        yield open_tab
