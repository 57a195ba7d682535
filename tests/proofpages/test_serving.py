"""`mkdocs serve`, as an author uses it."""

import socket
import time
from contextlib import contextmanager, suppress
from urllib.request import urlopen

from blogs import POSTS, cell


class Server:
    def __init__(self, port, log):
        self.url, self.log = f"http://127.0.0.1:{port}/lab/blog/blog/", log

    def shows(self, name, text):
        deadline, page = time.monotonic() + 90, ""
        while text not in page:
            assert time.monotonic() < deadline, self.log.read_text()
            time.sleep(0.1)
            with suppress(OSError), urlopen(f"{self.url}{name}/", timeout=60) as response:
                page = response.read().decode()
        return page


@contextmanager
def serving(blog):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    log = blog.root / "said.txt"  # in the project, where it must not cause rebuilds
    with (
        log.open("w") as file,
        blog.start("mkdocs", "serve", "-a", f"127.0.0.1:{port}", stdout=file) as process,
    ):
        try:
            yield Server(port, log)
        finally:
            process.terminate()


def test_edits_errors_and_repairs_reach_the_browser(blog):
    blog.write({"code/parts.py": "N = 1\n", "data/n.txt": "10"})
    code = "import numpy, os, parts\nprint(parts.N + int(open('../../../data/n.txt').read()))"
    blog.post("a", cell(code) + cell("print('warm', os.getppid())")).post("b", "Calm.")
    blog.post("draft", cell("'unfinished'.upper()"), draft=True)
    with serving(blog) as server:
        page = server.shows("a", "<samp>11</samp>")
        assert "livereload" in page
        warm = page[page.index("<samp>warm") :].partition("</samp>")[0]
        server.shows("draft", "UNFINISHED")
        blog.write({"code/parts.py": "N = 2\n"})
        server.shows("a", "<samp>12</samp>")
        blog.write({"data/n.txt": "20"})
        assert warm in server.shows("a", "<samp>22</samp>")

        blog.write({"code/parts.py": "N = 1 / 0\n"})
        page = server.shows("a", "a.md:8: this cell raised ZeroDivisionError")
        assert page.index("pp-cell") < page.index("pp-problem") < page.rindex('class="pp-cell"')
        blog.post("b", "Still calm.")
        server.shows("b", "Still calm.")
        blog.write({f"{POSTS}/b.md": "---\ntitle: One: two\n---\n"})
        server.shows("b", "b.md:2: cannot read the front matter")
        blog.post("b", "Calm again.", workflow="maybe")
        server.shows("b", "b.md:4: `workflow` is `maybe`")
        blog.write({"code/parts.py": "N = 3\n"})
        server.shows("a", "<samp>23</samp>")
    assert server.log.read_text().count("Running docs/blog/posts/a.md") == 5


def test_a_long_run_holds_up_no_other_page(blog, tmp_path):
    go = str(tmp_path / "go")
    wait = f"import os, time\nwhile not os.path.exists({go!r}): time.sleep(0.05)\n6 * 7"
    blog.post("slow", "Quick so far.").post("b", "One.")
    with serving(blog) as server:
        server.shows("b", "One.")
        blog.post("slow", cell(wait))
        server.shows("slow", "Running…")
        blog.post("b", cell("'t' + 'wo'"))
        server.shows("b", "'two'")
        (tmp_path / "go").touch()
        server.shows("slow", "<samp>42</samp>")
        blog.post("slow", cell("while True: pass"))
        server.shows("slow", "Running…")
        blog.post("slow", cell("'men' + 'ded'"))
        server.shows("slow", "'mended'")


def test_a_cell_that_saves_under_docs_starts_no_loop(blog):
    code = "import time\nopen('note.txt', 'w').write(str(time.time()))\n'saved'"
    blog.post("a", "[The note](note.txt)" + cell(code)).post("b", "0")
    with serving(blog) as server:
        server.shows("a", "'saved'")
        blog.edit(f"{POSTS}/a.md", "'saved'", "'again'")
        server.shows("a", "'again'")
        for turn in range(3):
            blog.post("b", f"Turn {turn}")
            server.shows("b", f"Turn {turn}")
    log = server.log.read_text()
    assert log.count("Running docs/blog/posts/a.md") == 2
    assert "WARNING" not in log
    assert log.count("Documentation built") < 10
