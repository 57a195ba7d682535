"""Seeded drifts, which the gate must catch, and harmless edits, at which it must stay quiet."""

import json

import pytest

from blogs import POSTS, Blog, cell, notebook

POST, BOOK, FROZEN = f"{POSTS}/main.md", f"{POSTS}/book.ipynb", f"{POSTS}/frozen.md"
CODE, TEST, SLOW = "code/lab/sizes.py", "tests/test_sizes.py", "code/lab/slow.py"
RECORD = "tests/records/blog/posts/main/record.json"

SIZES = '''\
STRIDE = 2
COUNT = 2766529
SCORE = 0.12345
DOT = 40


def shrink(size):
    """The size after one layer."""
    if size < 1:
        raise ValueError("too small")
    return size // STRIDE


class Box:
    def area(self, side):
        return side * side


def grow(size):
    # --8<-- [start:double]
    doubled = size * 2
    # --8<-- [end:double]
    return doubled


def name():
    return "instance"
'''
TESTS = """\
import pytest
from lab import sizes


def test_shrink():
    assert sizes.shrink(0 + 8) <= 4


def test_small():
    with pytest.raises(ValueError):
        sizes.shrink(0)


def test_area():
    assert sizes.Box().area(1) == 1


def test_grow():
    assert sizes.grow(0) == 0
"""
COPY = "```python\ndef area(self, side):\n    return side * side\n```\n"
DRAW = """
    import io
    from IPython.display import Image
    from PIL import Image as Picture, ImageDraw
    picture = Picture.new("RGB", (1200, 800), "white")
    ImageDraw.Draw(picture).ellipse((sizes.DOT, 40, sizes.DOT + 8, 48), fill="teal")
    picture.save(drawn := io.BytesIO(), "PNG")
    Image(drawn.getvalue())
"""
BODY = (
    "## Method\n\nSee [the notebook](book.ipynb#results), @fig-dot and [@smith2020].\n\n"
    "```{source} lab.sizes.shrink\n```\n\n"
    f"{COPY}\n"
    '```python\n--8<-- "code/lab/sizes.py:double"\n```\n'
    + cell("from lab import sizes\nprint((1, sizes.shrink(60), 1))\nprint(sizes.name())")
    + cell("print(sizes.COUNT, sizes.SCORE)")
    + cell("import time\nstart = time.time()")
    + cell("print(f'Took {time.time() - start:.6f} s;', object(), __import__('os').getcwd())")
    + cell("print(open('../../../data/n.csv').read().split())")
    + cell(DRAW, label="fig-dot", fig_cap="A dot.")
    + cell("from IPython.display import HTML\nHTML(f'<table><tr><td>{sizes.STRIDE}</table>')")
    + cell("import uuid; uuid.uuid4().hex", compare=False)
    + cell("print('hidden', uuid.uuid4().int)", output=False)
    + "It leaves `{python} sizes.shrink(10)` pixels. <!-- end -->\n"
)


@pytest.fixture(scope="module")
def accepted(tmp_path_factory):
    blog = Blog(tmp_path_factory.mktemp("drift") / "blog").post("main", BODY)
    blog.post("frozen", cell("from lab import slow\nslow.train()"), freeze=True)
    front = "---\ntitle: Book\ndate: 2026-01-05\n---\n## Results"
    blog.write(
        {
            BOOK: notebook(("markdown", front), ("code", "print(3 + 4)")),
            CODE: SIZES,
            SLOW: "def train():\n    return 0.5\n",
            TEST: TESTS,
            "data/n.csv": "1,2\n",
            "docs/works.bib": "@misc{smith2020, author={Author One}, title={T}, year={2020}}\n",
        }
    )
    blog.accept()
    return blog


def edit(*change):
    return lambda blog: blog.edit(*change)


def add(text):
    return edit(POST, "<!-- end -->", f"\n\n{text}\n")


def write(name, content):
    return lambda blog: blog.write({name: content})


def both(*changes):
    return lambda blog: [change(blog) for change in changes]


def picture(content):
    return lambda b: b.write({n: content for n in b.files("tests/records") if n.endswith(".png")})


def mark(decorator):
    return edit(TEST, "def test_small", f"@pytest.mark.{decorator}\ndef test_small")


def crlf(blog):
    files = blog.files(".")
    blog.write({n: c.replace(b"\n", b"\r\n") for n, c in files.items() if not n.endswith(".png")})


UNREACHED = 'code/lab/sizes.py:10: raise ValueError("too small")'
LOOSE = "is not a copy of any tested code"
DRIFTS = {
    # Code
    "a shape": (edit(CODE, "STRIDE = 2", "STRIDE = 3"), "- (1, 30, 1)\n  + (1, 20, 1)"),
    "an inline value": (edit(CODE, "STRIDE = 2", "STRIDE = 4"), "`sizes.shrink(10)` drifted"),
    "a table": (edit(CODE, "STRIDE = 2", "STRIDE = 5"), "+ <table><tr><td>5</table>"),
    "a count off by one": (edit(CODE, "2766529", "2766530"), "+ 2766530"),
    "a float": (edit(CODE, "0.12345", "0.12399"), "0.12399"),
    "the last digit": (edit(CODE, "0.12345", "0.12346"), "0.12346"),
    "a float gone wrong": (edit(CODE, "0.12345", "float('nan')"), "nan"),
    "a word": (edit(CODE, '"instance"', '"batch"'), "+ batch"),
    "one moved point": (edit(CODE, "DOT = 40", "DOT = 43"), "side by side in .cache/"),
    "listed code alone": (edit(CODE, "size < 1", "size <= 0"), "+     if size <= 0:"),
    "a docstring": (edit(CODE, "one layer", "two layers"), "lab.sizes.shrink drifted"),
    "a listed name": (edit(CODE, "def shrink", "def shrank"), "Did you mean `shrank`?"),
    "a module gone": (write(CODE, None), "unknown listing `lab.sizes.shrink`"),
    "a syntax error": (edit(CODE, "DOT = 40", "DOT = = 40"), "sizes.py:4: this is not valid"),
    "a new warning": (
        edit(CODE, "DOT = 40", "DOT = 40; __import__('warnings').warn('old')"),
        "old",
    ),
    "copied code": (edit(CODE, "side * side", "side**2"), "```{source} lab.sizes.Box.area"),
    "a snippet": (edit(CODE, "size * 2", "size + size"), "+ doubled = size + size"),
    "a snippet's section": (edit(CODE, "start:double", "start:twice"), "has no section"),
    "a snippet's file": (edit(POST, "lab/sizes.py:", "lab/gone.py:"), "gone.py does not exist"),
    "code that a frozen post ran": (edit(SLOW, "0.5", "0.6"), "slow.py changed since"),
    # Tests
    "a failing test": (edit(TEST, "== 1", "== 2"), "test_sizes.py:14: the test test_area fails"),
    "a deleted test": (edit(TEST, "def test_small", "def small"), UNREACHED),
    "a skipped test": (mark("skip"), UNREACHED),
    "a late skip": (edit(TEST, "shrink(0)\n", "shrink(0)\n    pytest.skip()\n"), UNREACHED),
    "an expected failure": (both(mark("xfail"), edit(TEST, "ValueError", "KeyError")), UNREACHED),
    "an unexpected pass": (mark("xfail"), UNREACHED),
    "a pragma": (both(mark("skip"), edit(CODE, "< 1:", "< 1:  # pragma: no cover")), UNREACHED),
    "only an import": (
        both(
            write("code/once.py", "from lab.sizes import Box\nBox().area(1)\n"),
            edit(TEST, "assert sizes.Box().area(1) == 1", "import once"),
        ),
        "return side * side",
    ),
    "no tests at all": (write(TEST, None), "no passing test reaches lines 9, 10, 11"),
    "tests that cannot load": (edit(TEST, "import pytest", "import nothing"), "cannot be loaded"),
    "tests that crash": (edit(TEST, "import pytest", "import os; os._exit(0)"), "stopped early"),
    # Posts
    "a cell that raises": (edit(POST, "sizes.COUNT", "sizes.TOTAL"), "AttributeError"),
    "a new cell": (add(cell("99")), "output is not in the record"),
    "a cell taken out": (edit(POST, cell("print(sizes.COUNT, sizes.SCORE)"), ""), "is gone"),
    "a hidden output shown": (edit(POST, "#| output: false\n", ""), "+ hidden"),
    "a new listing": (add("```{source} lab.sizes.grow\n```"), "is not in the record"),
    "an edited copy": (edit(POST, "side * side", "side + side"), "-     return side + side"),
    "loose Python": (add("```python\nx = 1\n```"), LOOSE),
    "in a call-out": (add("!!! note\n\n    ```py\n    x = 1\n    ```"), LOOSE),
    "in a tab": (add('=== "A"\n    ~~~ Python title="x"\n    x = 1\n    ~~~'), LOOSE),
    "in a quoted list": (add("> 1. One\n>    ```{.python}\n>    x = 1\n>    ```"), LOOSE),
    "indented under a line": (add("Like so:\n    ```python\n    x = 1\n    ```"), LOOSE),
    "in HTML": (add("<div markdown>\n```python\nx = 1\n```\n</div>"), LOOSE),
    "in an included file": (
        both(write("parts/x.md", "```python\nx = 1\n```\n"), add('--8<-- "parts/x.md"')),
        LOOSE,
    ),
    "a copy of untested code": (add('```python\nreturn "instance"\n```'), "no passing test"),
    "a copy that no test loads": (
        both(write("code/rate.py", "RATE = 1 / 0\n"), add("```python\nRATE = 1 / 0\n```")),
        "which no test loads",
    ),
    "a notebook's cell": (edit(BOOK, "3 + 4", "3 + 5"), "book.ipynb:cell 2:1: output drifted"),
    "a frozen cell": (edit(FROZEN, "train()", "train() + 1"), "frozen.md:8: this cell changed"),
    "a link": (edit(POST, "book.ipynb", "gone.md"), "main.md:8: the link `gone.md#results`"),
    "an anchor": (edit(BOOK, "## Results", "## Findings"), "main.md:8: the link"),
    "a raw picture": (add('<img src="gone.png">'), "`gone.png` leads nowhere"),
    "a link to a draft": (edit(BOOK, "title: Book", "draft: true"), "main.md:8: the link"),
    "a cross-reference": (edit(POST, "@fig-dot", "@fig-dots"), "Did you mean `fig-dot`?"),
    "a citation": (edit("docs/works.bib", "smith2020", "smith2021"), "unknown citation"),
    "a formula": (add(r"$\frac{1$"), "main.md:"),
    "a misspelt option": (edit(POST, "#| compare", "#| compar"), "Did you mean `compare`?"),
    "the navigation": (edit("mkdocs.yml", "plugins:", "nav: [gone.md]\nplugins:"), "gone.md"),
    # Data and records
    "data": (write("data/n.csv", "1,3\n"), "+ ['1,3']"),
    "data gone": (write("data/n.csv", None), "FileNotFoundError"),
    "no record": (write(RECORD, None), "this post has no record"),
    "no post": (write(FROZEN, None), "frozen/record.json:1: this record has no post"),
    "an edited record": (edit(RECORD, "(1, 30, 1)", "(1, 31, 1)"), "- (1, 31, 1)"),
    "a cut record": (write(RECORD, '{"format": 1,'), "is damaged"),
    "a later format": (edit(RECORD, '"format": 2', '"format": 3'), "Upgrade Proofpages"),
    "a recorded picture gone": (picture(None), ".png is missing"),
    "a recorded picture spoilt": (picture(b"no picture"), "the image is different"),
    "an edited frozen record": (
        edit(RECORD.replace("main", "frozen"), '"0.5"', '"0.9"'),
        "by hand",
    ),
}

PIECES = (
    "import sys\nfor sign in f'{sizes.COUNT} {sizes.SCORE}\\n': print(sign, end='', flush=True)"
)
OLD_OUTPUT = '"outputs": [{"output_type": "stream", "name": "stdout", "text": "old"}]'
HARMLESS = {
    "nothing": both(),
    "prose": edit(POST, "It leaves", "There remain"),
    "a title": edit(POST, '"main"', '"The main post"'),
    "a caption": edit(POST, "A dot.", "One dot."),
    "echo": edit(POST, "#| label", "#| echo: false\n#| label"),
    "an output hidden": edit(POST, "print(sizes.COUNT", "#| output: false\nprint(sizes.COUNT"),
    "a comment in a cell": edit(POST, "print(sizes.name())", "print( sizes.name() )  # which"),
    "a silent cell": edit(POST, "## Method", cell("unused = 1") + "## Method"),
    "text in other pieces": edit(POST, "print(sizes.COUNT, sizes.SCORE)", PIECES),
    "a timing": edit(POST, "start = time.time()", "start = time.time() - 90"),
    "lines above a listing": edit(CODE, "STRIDE = 2", "import os\n\n\nSTRIDE = 2"),
    "a comment in a listing": edit(CODE, "    if size", "    # Why.\n\n    if size"),
    "layout of a listing": edit(CODE, 'ValueError("too small")', "ValueError(\n'too small',\n)"),
    "unlisted code": edit(CODE, "def name", "def spare():\n    return 1\n\n\ndef name"),
    "layout of a copy": edit(POST, "return side * side", "return (side*side)  # area"),
    "a copied import": both(
        edit(CODE, "DOT = 40", "DOT = 40\nimport os"), add("```py\nimport os\n```")
    ),
    "unchecked code": add("```{.python .unchecked}\nx = (\n```"),
    "a cell that does not run": add(cell("1 / 0", eval=False)),
    "another language": add("```bash\npip install x\n```"),
    "a fence in a fence": add("````markdown\n```python\nx = 1\n```\n````"),
    "a commented-out cell": add(f"<!--{cell('1 / 0')}-->"),
    "prices and handles": add("It costs $5, or $10 from @someone at a@example.org."),
    "Python on another page": write("docs/about.md", "# About\n\n```python\nx = 1\n```\n"),
    "a post of prose": lambda blog: blog.post("words", "Only words."),
    "a broken draft": lambda blog: blog.post("soon", cell("1 / 0"), draft=True),
    "a new test": edit(TEST, "def test_area", "def test_more():\n    assert 1\n\n\ndef test_area"),
    "a renamed test": edit(TEST, "test_small", "test_tiny"),
    "a shared fixture": edit(
        TEST,
        "def test_area():\n    assert sizes.Box().area(1)",
        "@pytest.fixture(scope='module')\ndef area():\n    return sizes.Box().area(1)\n\n\n"
        "def test_later(area):\n    pytest.skip()\n\n\ndef test_area(area):\n    assert area",
    ),
    "saved outputs": edit(BOOK, '"outputs": []', OLD_OUTPUT),
    "CRLF": crlf,
    "a byte-order mark": edit(POST, "---\ntitle", "\ufeff---\ntitle"),
    "prose of a frozen post": edit(FROZEN, "\n```{python}", "Words.\n\n```{python}\n# Train."),
    "a comment in frozen code": edit(SLOW, "0.5", "0.5  # half"),
    "other versions": edit(RECORD, '"python:": "3.', '"python:": "2.'),
}


@pytest.mark.parametrize("name", DRIFTS)
def test_a_drift_is_caught(accepted, tmp_path, name):
    change, message = DRIFTS[name]
    change(blog := accepted.copy(tmp_path / "clone"))
    assert message in blog.check(expect=1).text


@pytest.mark.parametrize("name", HARMLESS)
def test_a_harmless_edit_passes(accepted, tmp_path, name):
    HARMLESS[name](blog := accepted.copy(tmp_path / "another folder"))
    result = blog.check()
    assert result.ran == ["book", "main"]


def test_all_findings_come_in_one_run_and_in_every_form(accepted, tmp_path):
    blog = accepted.copy(tmp_path / "clone")
    for name in ("a word", "a failing test", "loose Python", "no post", "a link"):
        DRIFTS[name][0](blog)
    summary = tmp_path / "summary.md"
    blog.env |= {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(summary)}
    text = blog.check("--json", "../findings.json", expect=1).text
    findings = json.loads((tmp_path / "findings.json").read_text())["findings"]
    assert len(findings) == text.count("\n::error file=") == summary.read_text().count("<pre>") == 6
    assert all(f["file"] and f["line"] and f["remedy"] for f in findings)
    assert f"::error file={POST},line=22,title=Proofpages::" in text
    assert "- instance%0A  + batch" in text


def test_shards_share_the_posts_and_miss_nothing(accepted, tmp_path):
    blog = accepted.copy(tmp_path / "clone")
    DRIFTS["a notebook's cell"][0](blog)
    shards = [blog.check("--shard", f"{n}/3", expect=None) for n in (1, 2, 3)]
    assert sorted(shard.ran for shard in shards) == [[], ["book"], ["main"]]
    assert [shard.code for shard in shards] == [int(shard.ran == ["book"]) for shard in shards]
    assert blog.check("main").ran == ["main"]


def test_a_frozen_post_runs_only_when_asked(accepted, tmp_path):
    blog = accepted.copy(tmp_path / "clone")
    assert "frozen" not in blog.build().ran + blog.accept().ran
    assert blog.printed("frozen") == ["0.5"]
    assert "frozen" in blog.check("--all").ran
    blog.edit(SLOW, "0.5", "0.6")
    assert "changed since" in blog.build(expect=1).text
    assert blog.accept("frozen").ran == ["frozen"]
    blog.check()


def test_check_all_computes_a_kept_result_again_and_stores_nothing(blog, tmp_path_factory):
    log = tmp_path_factory.mktemp("log") / "calls"
    slow = f"@keep\ndef slow():\n    open({str(log)!r}, 'a').write('x')\n    return 42\n"
    blog.post("a", cell(f"from proofpages import keep\n{slow}slow()")).accept()
    stored = blog.files("tests/records"), blog.files(".cache/proofpages/kept")
    assert log.read_text() == "x"
    blog.check("--all")
    assert log.read_text() == "xx"
    assert (blog.files("tests/records"), blog.files(".cache/proofpages/kept")) == stored
