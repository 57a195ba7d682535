"""Under `mkdocs serve`, an edited post's page is written before the site is built again."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from urllib.error import HTTPError

import pytest

from blogs import CONFIG, POSTS, cell
from proofpages.site.serve import rebuild
from sample_blog import FILES
from servers import serving

SEARCH, DOWNLOAD = "search/search_index.json", "assets/notebooks/blog/posts/sums.ipynb"


class Site:
    """The server's folder, read from disk, since a request would hasten the rebuild."""

    def __init__(self, blog, folder):
        self.folder = folder
        blog.env["TMPDIR"] = str(folder)

    def read(self, path):
        with suppress(OSError, StopIteration):
            return next(self.folder.glob(f"mkdocs_*/{path}")).read_text()
        return ""

    def once_it_has(self, path, text):
        deadline = time.monotonic() + 60
        while text not in (content := self.read(path)) or "</html>" not in content:
            assert time.monotonic() < deadline
            time.sleep(0.02)
        return content


@pytest.fixture
def site(blog, tmp_path):
    (tmp_path / "temp").mkdir()
    return Site(blog, tmp_path / "temp")


def test_the_page_ahead_is_the_one_that_the_rebuild_writes(blog, site):
    config = CONFIG.replace("Test blog", "Tests & <b>")
    blog.write({**FILES, "mkdocs.yml": config, f"{POSTS}/new.png": FILES[f"{POSTS}/dot.png"]})
    blog.post("a", "A & <i>B</i>.", title="Q & <b>", tags=["t"], categories=["Lab"])
    edits = [
        ("a.md", "A & ", 'Fresh0 "quoted" & '),
        ("a.md", "</i>.", f"</i>.\n\n## Fresh1 $y$\n\n{'word ' * 900}\n\nSee @sec-part."),
        ("a.md", "See", "![Fresh2](new.png)\n\nSee"),
        ("sums.md", "Opens with", "Fresh3"),
        ("book.ipynb", "Zebrafish", "Fresh4"),
    ]
    with serving(blog) as server:
        server.shows("a", "A &amp; ")
        time.sleep(1.5)  # The server looks once more for what was saved during its start.
        index = server.get(SEARCH)
        for number, (name, old, new) in enumerate(edits):
            word, page = f"Fresh{number}", f"blog/{name.partition('.')[0]}/index.html"
            # As an editor saves, with a swap file and a backup.
            blog.write({f"{POSTS}/.{name}.swp": word, f"{POSTS}/{name}~": word})
            blog.edit(f"{POSTS}/{name}", old, new)
            ahead = site.once_it_has(page, word)
            download = site.read(DOWNLOAD)
            assert site.read(SEARCH) == index
            index = server.get(SEARCH)
            assert word in index
            assert (site.read(page), site.read(DOWNLOAD)) == (ahead, download)
        assert "Fresh3" in download
    assert "new.png" not in server.log.read_text()


def test_edits_that_meet_a_rebuild_at_any_stage_end_in_the_right_site(blog):
    rng = random.Random(0)
    for number in range(150):
        blog.post(f"p{number}", "Turn 0.", tags=["t"])
    with serving(blog) as server, ThreadPoolExecutor() as threads:
        server.shows("p7", "Turn 0.")
        for turn in range(1, 8):
            blog.post("p7", f"Turn {turn}.", tags=["t"])
            server.shows("p7", f"Turn {turn}.")
            page = server.get("blog/p7/")
            assert "pp-end-tags" in page and page.rstrip().endswith("</html>")
            assert "pp-post" in server.get("assets/proofpages/site.css")
            threads.submit(server.get, "blog/p8/")  # which starts the rebuild at once
            time.sleep(rng.random() / 3)
        assert "Turn 7." in server.get(SEARCH)
        assert server.get("blog/p7/") == page
    assert "ERROR" not in server.log.read_text()


def test_nothing_old_is_served_beside_a_page_ahead(blog, site):
    blog.write({f"{POSTS}/{name}.svg": "<svg/>" for name in ("shown", "private")})
    with serving(blog.post("a", "Before." + cell("print('one')"))) as server:
        server.shows("a", "Before.")
        blog.post("a", "After. ![](shown.svg)" + cell("print('two'.upper())"))
        server.shows("a", "TWO")
        assert server.get("blog/shown.svg") == "<svg/>"
        assert "After." in server.get("blog/")
        assert "After." in server.get("feed.xml")
        with pytest.raises(HTTPError, match="404"):
            server.get("blog/private.svg")


def test_a_browser_ends_on_the_rebuilds_page_where_that_differs(blog, visit):
    """Only the tags plugin, which sees the whole site, can fill in a list of tags."""
    blog.post("a", "Before.").post("b", "Words.", title="Tagged one", tags=["t"])
    with serving(blog) as server:
        server.shows("a", "Before.")
        page = visit(f"{server.url}a/").page
        blog.post("a", "After.\n\n<!-- material/tags -->")
        page.locator("h2 .md-tag").wait_for(timeout=60_000)


def test_a_style_saved_with_a_post_is_served_with_it(blog):
    blog.write({"docs/own.css": "/* old */"}).post("a", "Before.")
    with serving(blog) as server:
        server.shows("a", "Before.")
        blog.write({"docs/own.css": "/* new */"}).post("a", "After.")
        server.shows("a", "After.")
        assert server.get("own.css") == "/* new */"


def test_a_picture_that_the_edited_cell_saves_is_served_with_it(blog):
    def saving(word):
        code = f"import pathlib\nn = pathlib.Path('made.svg').write_text('<svg>{word}</svg>')"
        return f"{word.upper()}. ![](made.svg)" + cell(code)

    with serving(blog.post("a", saving("one"))) as server:
        server.shows("a", "ONE.")
        time.sleep(1.5)  # The server looks once more for what was saved during its start.
        blog.post("a", saving("two"))
        server.shows("a", "TWO.")
        assert server.get("blog/made.svg") == "<svg>two</svg>"


def test_the_next_edit_ends_a_pause_in_which_no_browser_asks(monkeypatch):
    monkeypatch.setattr(rebuild, "_SECONDS_TO_ASK", 600)
    paused, builds = rebuild.Rebuild(), []

    def pause_and_run():
        paused.put_off(lambda _: True)
        paused.run(lambda: builds.append(1))

    threading.Thread(target=pause_and_run, daemon=True).start()
    paused.wait_for_pages()
    ending = threading.Thread(target=paused.end, daemon=True)
    ending.start()
    ending.join(10)
    assert paused.over and not builds
