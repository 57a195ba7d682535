"""What `accept` spares an author who changes only a label, and when it spares nothing."""

import json
import sqlite3
from contextlib import closing

import pytest

from blogs import POSTS, Blog, cell

PLOT = "import matplotlib.pyplot as plt\nplt.plot([1, 3, 2], label='loss')\nplt.legend()\n"
TIMED = "import time\nt = time.time()\nprint('Start here')\nprint(f'{time.time() - t:.7f} s')\n"
# Each post's first text, with the old and the new words in it.
ONLY_WORDS = {
    "axis": (cell(PLOT + "plt.xlabel('x');"), "'x'", "'time in hours'"),
    "series": (cell(PLOT + "plt.show()"), "'loss'", "'training loss'"),
    "saved": (
        cell(PLOT + "plt.title('Old')\nplt.savefig('saved.png')\nplt.close()") + "![a](saved.png)",
        "'Old'",
        "'A new one'",
    ),
    "yearly": (cell("import time\nprint('Now', time.gmtime().tm_year)"), "Now", "Today"),
    "timed": (cell(TIMED) + cell(TIMED.replace("here", "again")), "Start here", "Go on and on"),
}
MORE = {
    "dated": (cell("import time\nprint(time.strftime('Year'))"), "Year", "Year %Y"),
    "digits": (cell("print(f'a {1 / 3:.2f}')"), ".2f", ".9f"),
    "moved": (
        cell("import time\nprint('the year', time.gmtime().tm_year, 'now')"),
        "the year', time.gmtime().tm_year, 'now",
        "year', time.gmtime().tm_year, 'by now",
    ),
    "number": (cell("print('score', 1)"), "'score', 1", "'mark', 2"),
    "setting": (cell("kind = 'one'\nprint(kind)"), "one", "two"),
    "unseen": (cell("seen = []\nseen.append('a')\nprint('a')"), "a')\nprint('a", "b')\nprint('c"),
}
TEST = """\
import pathlib
def test_it():
    with open({log!r}, "a") as log:
        log.write("x")
    assert "wrong" not in pathlib.Path("docs/index.md").read_text()
"""


@pytest.fixture(scope="module")
def reworded(tmp_path_factory):
    blog = Blog(tmp_path_factory.mktemp("rewording") / "blog")
    for name, (text, _, _) in (ONLY_WORDS | MORE).items():
        blog.post(name, text)
    blog.accept()
    for name, (_, old, new) in (ONLY_WORDS | MORE).items():
        blog.edit(f"{POSTS}/{name}.md", old, new)
    blog.accepted = blog.accept()
    return blog


@pytest.mark.parametrize("name", ONLY_WORDS)
def test_a_post_with_a_new_label_runs_once(reworded, name):
    assert reworded.accepted.ran.count(name) == 1
    assert f"{name}.md: record updated\n" in reworded.accepted.text


@pytest.mark.parametrize("name", MORE)
def test_any_other_change_of_a_string_is_measured(reworded, name):
    assert reworded.accepted.ran.count(name) > 1


def test_what_may_vary_follows_its_token_past_the_new_words(reworded):
    cells = json.loads(reworded.read("tests/records/blog/posts/timed/record.json"))["cells"]
    assert [each["varies"][0]["positions"] for each in cells] == ["4", "2"]
    reworded.env = {"OMP_NUM_THREADS": "3"}
    reworded.check(*ONLY_WORDS)


def test_what_may_vary_follows_its_token_when_words_move_round_it(reworded):
    (year,) = json.loads(reworded.read("tests/records/blog/posts/moved/record.json"))["cells"]
    assert year["varies"][0]["positions"] == "1"


def test_a_new_label_on_another_machine_is_measured(reworded, tmp_path):
    other = reworded.copy(tmp_path / "other")
    other.env = {"OMP_NUM_THREADS": "3"}
    assert len(other.edit(f"{POSTS}/timed.md", "Go on", "Come on").accept("timed").ran) > 1


def test_accept_runs_the_tests_again_only_if_something_changed_for_them(blog, tmp_path_factory):
    log = tmp_path_factory.mktemp("log") / "runs"
    blog.write({"tests/test_it.py": TEST.format(log=str(log)), "data/a.txt": "a"})
    blog.accept()
    blog.post("a", "Other words.").accept()
    assert log.read_text() == "x"
    blog.check()
    assert log.read_text() == "xx", "a check always runs them"
    blog.write({"data/a.txt": "b"}).accept()
    assert log.read_text() == "xxx"
    blog.write({"docs/index.md": "# A wrong page that a test reads\n"})
    for _ in range(2):
        assert "test_it fails" in blog.accept(expect=1).text


def test_accept_runs_the_tests_again_for_data_beside_the_posts(blog, tmp_path_factory):
    """SQLite opens its file where Python cannot see it. What a post saves is no reason."""

    def execute(statement):
        with closing(sqlite3.connect(blog.root / POSTS / "a.db")) as database:
            database.execute(statement)

    log = tmp_path_factory.mktemp("log") / "runs"
    test = TEST.format(log=str(log)) + "    import sqlite3\n"
    test += f"    sqlite3.connect('{POSTS}/a.db').execute('select * from runs')\n"
    blog.write({"tests/test_it.py": test}).post("a", cell("n = open('n.txt', 'w').write('1')"))
    execute("create table runs (loss)")
    blog.accept()
    blog.accept()
    assert log.read_text() == "x"
    execute("drop table runs")
    assert "test_it fails" in blog.accept(expect=1).text
