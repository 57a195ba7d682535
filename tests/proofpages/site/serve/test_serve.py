"""`mkdocs serve`, as an author uses it."""

import re
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from blogs import CONFIG, POSTS, cell
from servers import serving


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
        server.shows("b", "b.md:4: `workflow` is not true or false")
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


class Gate:
    """While it is closed, each of 40 posts takes about a second to write."""

    def __init__(self, blog, folder):
        self.folder, self.sign = folder, folder / "open.html"
        folder.mkdir()
        self.sign.touch()
        (folder / "slow.html").write_text("{% set _ = config.extra.sleep(1) %}")
        (folder / "main.html").write_text(
            '{% extends "base.html" %}{% block extrahead %}'
            '{% if page and page.meta.date %}{% include ["open.html", "slow.html"] %}{% endif %}'
            "{{ pages | map(attribute='url') | join(' ') }}{% endblock %}"
        )
        theme = f"{{name: material, custom_dir: {folder}}}"
        extra = "extra:\n  sleep: !!python/name:time.sleep\n"
        blog.write({"mkdocs.yml": CONFIG.replace("{name: material}", theme) + extra})
        blog.env["TMPDIR"] = str(folder.parent)
        for n in range(40):
            blog.post(f"p{n:02}", f"Post {n}.\n\n## Part\n\nMore.", tags=[f"t{n % 3}"])

    def has_written(self, name):
        return any(self.folder.parent.glob(f"mkdocs_*/blog/{name}/index.html"))


@pytest.fixture
def gate(blog, tmp_path):
    return Gate(blog, tmp_path / "own")


def test_an_edited_page_comes_first_and_the_site_ends_as_a_clean_one(blog, gate, tmp_path):
    with serving(blog) as server:
        server.shows("p39", "Post 39.")
        gate.sign.unlink()
        for number in (39, 30):  # The second edit overtakes the first one's rebuild.
            blog.post(f"p{number}", f"Changed {number} $x$.", tags=["new"])
            assert "livereload" in server.shows(f"p{number}", f"Changed {number}")
        assert "pp-post" in server.get("assets/proofpages/site.css")
        assert "Post 35." in server.get("blog/p35/")
        assert not gate.has_written("p20")
        gate.sign.touch()
        assert "Changed 30" in server.get("search/search_index.json")

        clean = blog.copy(tmp_path / "clean")
        clean.build()
        paths = [name.removeprefix("site/") for name in clean.files("site")]
        with serving(clean) as other:
            other.shows("p30", "Changed 30")
            differing = [path for path in paths if server.get(path) != other.get(path)]
        assert differing == ["sitemap.xml.gz"]  # it holds the port
    assert "ERROR" not in server.log.read_text()


def test_an_interrupt_ends_a_rebuild_that_is_under_way(blog, gate):
    with serving(blog) as server:
        server.shows("p00", "Post 0.")
        gate.sign.unlink()
        blog.post("p00", "Changed.")
        server.shows("p00", "Changed.")
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(60) == 0
    assert server.log.read_text().count("Documentation built") == 1
    assert "Traceback" not in server.log.read_text()


@pytest.mark.parametrize("signed", [False, True])
def test_readers_get_whole_files_while_edits_pour_in(blog, signed):
    """With a hook that changes pages at the end, only the changed ones count as whole."""
    hook = (
        "import signal\nfrom pathlib import Path\ndef on_post_build(config):\n"
        "    signal.signal(signal.SIGUSR1, signal.SIG_IGN)  # only the main thread may\n"
        "    for page in Path(config.site_dir).rglob('*.html'):\n"
        "        page.write_text(page.read_text() + 'Signed')\n"
    )
    if signed:
        blog.write({"mkdocs.yml": CONFIG + "hooks: [hook.py]\n", "hook.py": hook})
    for number in range(30):
        blog.post(f"p{number}", "Turn 0.")
    end = "Signed" if signed else "</html>"
    endings = {"blog/p7/": end, "blog/": end, "feed.xml": "</feed>", "sitemap.xml": "</urlset>"}
    endings |= {"search/search_index.json": "]}", "assets/proofpages/site.css": "}"}
    reading = [True]

    def read(path):
        while reading:
            assert server.get(path).rstrip().endswith(endings[path])

    with serving(blog) as server, ThreadPoolExecutor(len(endings)) as threads:
        server.shows("p7", "Turn 0.")
        readers = [threads.submit(read, path) for path in endings]
        try:
            for turn in range(1, 7):
                blog.post("p7", f"Turn {turn}.")
                server.shows("p7", f"Turn {turn}.")
        finally:
            reading.clear()
        for reader in readers:
            reader.result()


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("mkdocs.yml", "site_name: [<b>", "parsing the configuration file"),
        ("docs/blog/.authors.yml", "authors:\n  <b>: {name: A}", "the author `&lt;b&gt;` has no"),
        (f"{POSTS}/a.md", "---\ndate: 2026-01-05\npin: maybe\n---\n", "a.md:3: `pin` is not true"),
        (f"{POSTS}/a.md", "---\ndate:\n  created: soon\n---\n", "a.md:3: `soon` is not a date"),
        ("docs/index.md", "---\ntemplate: gone.html\n---\n", "gone.html"),
    ],
)
def test_what_stops_a_rebuild_is_shown_until_it_is_mended(blog, name, text, message):
    blog.write({"docs/blog/.authors.yml": "authors: {}\n"}).post("a", "Calm.")
    before = blog.read(name)
    with serving(blog) as server:
        server.shows("a", "Calm.")
        blog.write({name: text})
        page = server.shows("a", message)
        assert "livereload" in page
        assert "<b>`" not in page
        blog.write({name: before})
        server.shows("a", "Calm.")


def test_kernels_are_warm_before_the_first_edit(blog):
    blog.post("a", cell("import numpy, os\nprint('parent', os.getppid())")).build()
    with serving(blog) as server:
        server.shows("a", "<samp>parent")
        deadline, top = time.monotonic() + 60, psutil.Process(server.process.pid)
        warm = []
        while not warm:
            assert time.monotonic() < deadline
            time.sleep(0.1)
            children = top.children(recursive=True)
            warm = [each.pid for each in children if "numpy" in str(each.memory_maps())]
        blog.edit(f"{POSTS}/a.md", "'parent'", "'forked from'")
        page = server.shows("a", "<samp>forked from")
        assert int(re.search(r"<samp>forked from (\d+)", page)[1]) in warm


def test_an_edit_during_the_first_build_is_not_missed(blog, gate):
    gate.sign.unlink()
    with serving(blog) as server:
        deadline = time.monotonic() + 60
        while not gate.has_written("p00"):
            assert time.monotonic() < deadline
            time.sleep(0.05)
        blog.post("p00", "Saved early.")
        gate.sign.touch()
        server.shows("p00", "Saved early.")


def test_a_tab_finds_a_post_that_comes_back_and_its_run_is_kept(blog, visit):
    blog.post("a", "Before." + cell("6 * 7"))
    text = blog.read(f"{POSTS}/a.md")
    with serving(blog) as server:
        server.shows("a", "<samp>42</samp>")
        page = visit(f"{server.url}a/").page
        blog.write({f"{POSTS}/a.md": None})
        page.get_by_role("heading", name="Page not found").wait_for()
        blog.write({f"{POSTS}/a.md": text.replace("Before", "After")})
        page.get_by_text("After.").first.wait_for()
    assert server.log.read_text().count("Running docs") == 1


@pytest.mark.parametrize("option", ["--clean", "--dirty", "--strict"])
def test_the_server_follows_edits_with_each_option(blog, option):
    blog.write({"code/parts.py": "N = 1\n"}).post("a", cell("import parts\nparts.N"))
    with serving(blog, option) as server:
        server.shows("a", "<samp>1</samp>")
        blog.edit(f"{POSTS}/a.md", "parts.N", "parts.N + 10")
        server.shows("a", "<samp>11</samp>")
        blog.write({"code/parts.py": "N = 2\n"})
        server.shows("a", "<samp>12</samp>")
