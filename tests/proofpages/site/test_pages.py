"""What posts look like once built: notebooks, outputs, excerpts and drafts."""

import base64
import io
import json
import re

import pytest
from PIL import Image

from blogs import CONFIG, POSTS, Blog, cell, notebook, post, words
from browsing import PHONE

FRONT = "---\ntitle: Same\ndate: 2026-01-05\ntags: [t]\n---"
PROSE = """\
Opening $x^2$ with a note[^n] and a work [@smith2020], worth `{python} 6 * 7`.
Things:
- one
  - two
1) first
2) second

A table:
| a | b |
|---|---|
| 1 | 2 |

!!! note
    Called out.

## Mixed Case Heading

```bash
# comment
```

```{source} parts.double
```

[Up](#Mixed-Case-Heading) <img src="dot.png" alt="raw"> ![md](dot.png) [Other](other.ipynb)

[^n]: The note."""
CODE = "#| label: tbl-x\n#| tbl-cap: Shown\nprint('out')"


def png(colour="red"):
    Image.new("RGB", (30, 20), colour).save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()


def percent(*cells):
    def commented(text):
        return "\n".join(f"# {line}".rstrip() for line in text.split("\n"))

    parts = [f"# %%\n{s}" if k == "code" else f"# %% [markdown]\n{commented(s)}" for k, s in cells]
    return "\n\n".join([commented(FRONT), *parts]) + "\n"


@pytest.fixture(scope="module")
def three(tmp_path_factory):
    blog = Blog(tmp_path_factory.mktemp("three") / "blog")
    cells = [("markdown", PROSE), ("code", CODE)]
    pasted = {
        "attachments": {"my image.png": {"image/png": base64.b64encode(png("blue")).decode()}}
    }
    other = notebook(
        ("markdown", "---\ndate: 2026-01-06\n---\n# From the *heading*"),
        ("markdown", "![pasted](attachment:my%20image.png) Zebrafish.", pasted),
        ("markdown", "Private.", {"metadata": {"tags": ["remove-cell"]}}),
        ("code", "'a' + 'gone'", {"metadata": {"tags": ["remove_cell"]}}),
        ("code", "'b' + 'input'", {"metadata": {"tags": ["remove-input"]}}),
        ("code", "'c' + 'output'", {"metadata": {"tags": ["remove-output"]}}),
        ("code", "'d' + 'folded'", {"metadata": {"tags": ["hide-input"]}}),
        ("code", "1 / 0", {"metadata": {"tags": ["raises-exception"]}}),
        ("code", "print('fresh')", {"outputs": [{"output_type": "stream", "text": "stale"}]}),
    )
    blog.write(
        {
            f"{POSTS}/md.md": f"{FRONT}\n{PROSE}\n\n```{{python}}\n{CODE}\n```\n",
            f"{POSTS}/nb.ipynb": notebook(("raw", FRONT), *cells),
            f"{POSTS}/py.py": percent(*cells),
            f"{POSTS}/other.ipynb": other,
            f"{POSTS}/dot.png": png(),
            "code/parts.py": "def double(n):\n    return n * 2\n",
            "docs/works.bib": "@misc{smith2020, author={Author One}, title={T}, year={2020}}\n",
        }
    )
    sources = blog.files("docs")
    blog.build()
    assert {name: blog.files("docs")[name] for name in sources} == sources
    return blog


def text_of(blog, name):
    return re.search(r'(?s)<div class="pp-prose">.*?<aside', blog.page(name))[0]


def test_the_three_file_types_give_one_article(three):
    assert text_of(three, "md") == text_of(three, "nb") == text_of(three, "py")
    html = text_of(three, "nb")
    assert re.search(r"<li>one<ul>\s*<li>two</li>", html)
    assert re.search(r"<ol>\s*<li>first", html)
    for expected in ("<td>2</td>", "admonition note", "katex", "One, 2020", ">42</span>", "fn:n"):
        assert expected in html
    assert 'id="Mixed-Case-Heading"' in html
    assert html.count('src="../dot.png"') == 2
    assert 'href="../other/"' in html
    assert len(three.page("nb")) < 66_000


def test_a_notebook_is_listed_searched_and_fed(three):
    assert "<h1>From the heading</h1>" in three.page("other")
    for page in ("blog/index.html", "feed.xml", "search/search_index.json"):
        assert "Zebrafish" in three.read(f"site/{page}")
    picture = re.search(r"assets/outputs/\w+\.png", three.page("other"))[0]
    assert (three.root / "site" / picture).read_bytes() == png("blue")
    assert f'src="../{picture}"' in three.read("site/blog/index.html")
    assert f"https://example.org/lab/blog/{picture}" in three.read("site/feed.xml")
    assert not [name for name in three.files("site/blog") if name.endswith((".ipynb", ".py"))]


def test_cell_tags_are_honoured(three):
    shown = three.printed("other")
    assert [shown[0], shown[1], shown[3]] == ["'binput'", "'dfolded'", "fresh"]
    assert "ZeroDivisionError" in shown[2]
    text = words(three.article("other"))
    assert "'c' + 'output'" in text
    assert not any(hidden in text for hidden in ("Private", "gone", "'b' +", "stale"))
    assert re.search(
        r"(?s)<details.*'folded'.*</details>", three.page("other").replace("&#39;", "'")
    )


def test_the_download_runs_in_a_clone(blog, tmp_path):
    import nbformat

    blog.write({"code/parts.py": "N = 40\n", f"{POSTS}/n.txt": "2"})
    hidden = cell("import parts, numpy", include=False)
    shown = cell("print(parts.N + int(open('n.txt').read()), numpy.random.rand())")
    blog.post("a", f"Words $x$.{hidden}{cell('1 / 0', error=True)}{shown}").build()
    address = re.search(r'href="../../([^"]*\.ipynb)"', blog.page("a"))[1]
    book = nbformat.read(blog.root / "site" / address, 4)
    nbformat.validate(book)
    assert re.search(r"needs Python 3.*numpy \d", book.cells[0].source)
    clone = blog.copy(tmp_path / "clone").write({"docs/got.ipynb": nbformat.writes(book)})
    clone.run("jupyter-execute", "--inplace", "docs/got.ipynb", expect=0)
    last = nbformat.read(clone.root / "docs/got.ipynb", 4).cells[-1]
    assert last.outputs[0].text.strip() == blog.printed("a")[-1]


TRICKY = """*a* _b_ <b>c</b> &amp; `d` $e$ [f](g.md) @fig-h {{ i }}
<!-- more --> </pre><script>x</script>
# j
```
--8<-- "mkdocs.yml"
!!! note
    Ωμέγα 漢字 ┌─┐"""
OUTPUTS = {
    "text": f"print({TRICKY!r})",
    "colours": r"print('\x1b[1;38;5;226myellow\x1b[0m \x1b[34mblue\x1b[0m')",
    "bars": "from tqdm import tqdm\nfor _ in tqdm(range(9), mininterval=0, desc='bar', "
    "postfix={'loss': 0.5}): pass",
    "long": "for n in range(500): print('verbosely', n)",
    "paths": "import os, numpy, warnings\nprint(os.getcwd(), os.path, warnings, numpy)\n"
    "warnings.warn('w')",
    "frame": "import pandas\npandas.DataFrame({f'column {n}': [n] for n in range(19)})",
    "plot": "import matplotlib.pyplot as plt\nplt.figure(facecolor='none'); plt.plot([1]);",
    "svg": """SVG('<svg xmlns="http://www.w3.org/2000/svg" width="40" height="30"/>')""",
    "jpeg": "import PIL.Image, io\nPIL.Image.new('RGB', (80, 40)).save(b := io.BytesIO(), 'JPEG')\n"
    "Image(b.getvalue(), width=40)",
    "rich": r"display(Markdown('**bold** $y$'), Math(r'\pi'), HTML('<i>it</i>'), JSON({'k': 1}))",
    "sound": "Audio([0, 1, -1] * 99, rate=8000)",
    "film": "Video(b'1234', embed=True, mimetype='video/mp4', html_attributes='preload=none')",
    "widget": "import ipywidgets as w\ns = w.IntSlider(3, description='Size'); o = w.Output()\n"
    "display(w.VBox([s, o])); s.value = 7\nwith o: print('cap' + 'tured')",
    "updates": "print('early'); clear_output(wait=True)\nh = display('old', display_id=True)\n"
    "h.update('n' + 'ew')",
    "chart": "import plotly.graph_objects as go, numpy\ngo.Figure(go.Scatter(y=numpy.arange(3.0)))",
}


@pytest.fixture(scope="module")
def gallery(tmp_path_factory):
    blog = Blog(tmp_path_factory.mktemp("gallery") / "blog")
    cells = (cell(code, label=name, echo=False) for name, code in OUTPUTS.items())
    opening = cell("from IPython.display import *", include=False)
    blog.write({f"{POSTS}/all.md": "\ufeff" + post(f"Ωμέγα opens.{opening}{''.join(cells)}")})
    blog.env |= {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    blog.accept()
    blog.check()
    blog.build()
    return blog


def output(blog, name):
    return re.search(rf'(?s)id="{name}".*?</figure>', blog.page("all"))[0]


def test_printed_text_stays_text(gallery):
    assert gallery.printed("all")[0] == TRICKY
    assert "Ωμέγα opens" in gallery.read("site/blog/index.html")


def test_each_kind_of_output(gallery):
    assert len(re.findall("bar:", output(gallery, "bars"))) == 1
    assert "bar: loss=0.5" in output(gallery, "bars")
    assert "9/9" not in output(gallery, "bars")
    assert "480 more lines" in output(gallery, "long")
    assert re.search(
        r'outputs/\w+\.svg" alt="[^"]+" width="40" height="30"', output(gallery, "svg")
    )
    assert re.search(r'outputs/\w+\.jpg" .*width="40" height="20"', output(gallery, "jpeg"))
    rich = output(gallery, "rich")
    assert rich.count("<pp-math") == 2
    assert all(part in rich for part in ("<strong>bold</strong>", "<i>it</i>", '"k": 1'))
    assert re.search(r'(?s)<audio.*outputs/\w+\.wav"', output(gallery, "sound"))
    assert re.search(r'(?s)<video.*outputs/\w+\.mp4"', output(gallery, "film"))
    assert re.search("Size 7 .*captured", words(output(gallery, "widget")))
    assert words(output(gallery, "updates")).endswith("> 'new'")


def test_no_local_path_or_output_reaches_where_it_should_not(gallery):
    import sys

    for name, content in {**gallery.files("site"), **gallery.files("tests/records")}.items():
        for path in (str(gallery.root), sys.prefix, sys.base_prefix + "/lib", "ipykernel_"):
            assert path.encode() not in content, name
    assert "docs/blog/posts" in output(gallery, "paths")
    index = gallery.read("site/search/search_index.json")
    assert not any(word in index for word in ("verbosely", "column", "katex"))


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_outputs_in_a_browser(gallery, serve, visit, scheme):
    tab = visit(serve(gallery.root / "site") + "blog/all/", scheme=scheme, width=PHONE)
    page = tab.page
    assert not [url for url in tab.requested if re.search(r"outputs/.*\.js", url)]
    plot = page.locator("#plot img")
    plot.scroll_into_view_if_needed()
    page.wait_for_function("document.querySelector('#plot img').naturalWidth")
    assert plot.evaluate("p => Math.round(p.naturalWidth / p.getAttribute('width'))") == 2
    assert plot.evaluate("p => getComputedStyle(p).backgroundColor") == "rgb(255, 255, 255)"
    inks = page.locator("#colours .pp-ink").evaluate_all(
        "s => s.map(e => getComputedStyle(e).color)"
    )
    assert len(set(inks)) == 2
    assert tab.barriers() == []
    page.locator("#chart").scroll_into_view_if_needed()
    page.wait_for_selector("#chart .scatterlayer .point")
    assert page.locator("#chart .scatterlayer .point").count() == 3
    assert tab.problems() == []


def test_keras_logs_are_tidy_and_repeatable(blog):
    model = (
        "import keras, numpy\nmodel = keras.Sequential([keras.Input((2,)), keras.layers.Dense(1)])"
    )
    fit = "model.compile('sgd', 'mse')\nmodel.fit(numpy.ones((99, 2)), numpy.ones(99), epochs=2);"
    blog.post("a", cell(f"{model}\nmodel.summary()") + cell(fit))
    assert "dense" not in blog.accept().text
    blog.env["TF_ENABLE_ONEDNN_OPTS"] = "0"
    blog.check()
    blog.build()
    *summary, log = blog.printed("a")
    assert "dense (Dense)" in "".join(summary)
    assert re.fullmatch(r"(Epoch \d/2\n4/4 - loss: [\d.]+ *\n?){2}", log)
    assert "pp-stderr" not in blog.page("a")


def test_cells_stay_in_their_containers(blog):
    def under(opening, indent, code):
        return opening + "\n" + "\n".join(indent + line for line in cell(code).strip().split("\n"))

    parts = [
        under("!!! tip", "    ", "1"),
        under('=== "Tab"', "    ", "2"),
        under("- item", "  ", "3") + "\n- next",
        under("> quote", "> ", "4"),
        under("1. outer\n   - inner", "     ", "5"),
        f"````markdown{cell('6')}````",
        "Indented:\n" + under("", "    ", "7"),
        "``  `{python} 8`  ``",
    ]
    blog.post("a", "\n\n".join(parts)).build()
    from bs4 import BeautifulSoup

    page = BeautifulSoup(blog.page("a"), "html.parser")
    homes = [".admonition", ".tabbed-block", "ul > li", "blockquote", "ol > li > ul > li"]
    assert [page.select_one(f".pp-prose {home} samp").text for home in homes] == list("12345")
    assert blog.printed("a") == list("12345")
    assert "{python} 8" in page.text


def test_an_excerpt_is_as_on_the_post(blog):
    plot = cell("import matplotlib.pyplot as plt\nplt.plot([1]);", echo=False)
    blog.post(
        "a",
        f"It is `{{python}} 6 * 7` and $x$. [On](#on){cell('7 * 7')}<!-- more -->\n\n## On\n{plot}",
    )
    blog.post("b", "## Head\n\nFirst paragraph.\n\nSecond paragraph.").build()
    index = blog.read("site/blog/index.html")
    for expected in (
        'tabindex="0">42</span>',
        "<samp>49</samp>",
        "katex.min.css",
        'href="a/#on"',
        "First paragraph",
    ):
        assert expected in index
    assert "Second paragraph" not in index
    picture = re.search(r"assets/outputs/\w+\.png", blog.page("a"))[0]
    assert picture in index
    assert f'content="https://example.org/lab/blog/{picture}"' in blog.page("a")


def test_unchecked_code_is_labelled(blog):
    body = "```{.python .unchecked}\nx\n```\n\n```python .unchecked\ny\n```\n" + cell(
        "z", eval=False
    )
    assert blog.post("a", body).build().ran == []
    assert words(blog.article("a")).count("Unchecked This code is not run") == 3
    assert "```" not in blog.page("a")


def test_nothing_of_a_draft_is_published(blog):
    front = "---\ntitle: Embargoed\ndate: 2026-01-05\ndraft: true\ntags: [embargoed]\n---"
    body = "Embargoed ![x](embargoed.png) ![y](shared.png)"
    blog.write(
        {
            f"{POSTS}/one.ipynb": notebook(("raw", front), ("markdown", body), ("code", "1")),
            f"{POSTS}/two.py": percent(("code", "2")).replace("tags: [t]", "draft: true"),
            f"{POSTS}/three/index.md": f"{front}\n{cell('3')}",
            f"{POSTS}/three/table.csv": "embargoed",
            f"{POSTS}/embargoed.png": b"embargoed",
            f"{POSTS}/shared.png": png(),
        }
    )
    assert blog.post("public", "![y](shared.png)").build().ran == []
    site = blog.files("site")
    assert not [n for n, content in site.items() if b"mbargoed" in content or "/two" in n]
    assert "site/blog/shared.png" in site


def test_a_picture_that_a_cell_saves_is_published_at_once(blog):
    code = "from PIL import Image\nImage.new('RGB', (3, 3)).save('made.png')"
    blog.post("a", cell(code) + "![Made](made.png)").build()
    address = re.search(r'src="([^"]*made.png)"', blog.page("a"))[1]
    first = (blog.root / "site/blog/a" / address).resolve()
    assert first.is_file()


@pytest.mark.parametrize("plugin", ["", "  - mkdocs-jupyter\n"], ids=["without", "with"])
@pytest.mark.parametrize("first", [True, False])
def test_stand_alone_notebooks(blog, plugin, first):
    config = CONFIG.replace("  - proofpages\n", "")
    lines = (
        f"plugins:\n  - proofpages\n{plugin}" if first else f"plugins:\n{plugin}  - proofpages\n"
    )
    cells = [("markdown", "# Play\n\n!!! note\n    $x$\n\n## Sub Part"), ("code", "print(6 * 7)")]
    blog.write(
        {
            "mkdocs.yml": config.replace("plugins:\n", f"nav: [notebooks/play.ipynb]\n{lines}"),
            "docs/notebooks/play.ipynb": notebook(*cells),
            "docs/notebooks/script.py": percent(*cells),
            f"{POSTS}/book.ipynb": notebook(("raw", FRONT), cells[1]),
            f"{POSTS}/helper.py": "N = 1\n",
        }
    )
    assert blog.build().ran == ["book", "play", "script"]
    for name in ("play", "script"):
        page = blog.read(f"site/notebooks/{name}/index.html")
        assert ("jp-Notebook" in page) == bool(plugin)
        assert all(part in page for part in ("<samp>42</samp>", "admonition", 'href="#sub-part"'))
        assert not re.search("ppslot|cdnjs|<title>(?!Play|Same)", page)
    assert blog.printed("book") == ["42"]
    assert "play.ipynb:1: this post has no record" in blog.check(expect=1).text


GOOD = notebook(("raw", FRONT), ("code", "1"))
FAULTS = {
    "cut.ipynb": (GOOD[:-40], "is cut off"),
    "merge.ipynb": (
        f"{{\n<<<<<<< HEAD\n=======\n>>>>>>> b\n{GOOD[1:]}",
        ":2: this notebook holds merge",
    ),
    "empty.ipynb": ("", "is empty"),
    "list.ipynb": ("[]", "not a notebook"),
    "undated.ipynb": (
        notebook(("markdown", "# Title")),
        "first cell, raw or Markdown:\n  ---\n  date: 2",
    ),
    "colon.md": (
        '---\ndate: 2026-01-05\ntitle: A: "b"\n---\n',
        'Quote the value: title: "A: \\"b\\""',
    ),
    "day.md": ("---\ndate: 01/02/2026\n---\n", "day.md:2: `01/02/2026` is not a date"),
    "month.md": ("---\ntitle: x\ndate: 2026-13-01\n---\n", "month.md:3: cannot read"),
    "latin.md": (post("\n\ncafé").encode("latin-1"), "latin.md:8: this file is not UTF-8"),
    "option.md": (
        post(cell("1", ech=False)),
        "option.md:8: unknown cell option `ech`\n  Did you mean `echo`?",
    ),
    "value.md": (post(cell("1", echo="no")), "Give true or false"),
    "default.md": (post(cell("1"), execute={"eco": False}), "Did you mean `echo`?"),
    "slip.md": (post(cell("1"), freze=True), "slip.md:4: unknown front matter `freze`"),
    "open.md": (post("```{python}\n1\n"), "open.md:6: this fence is never closed"),
    "fence.md": (post("```{pyhton}\n1\n```"), "Did you mean `python`?"),
    "listing.md": (post("```{source} no.such\n```"), "listing.md:6: unknown listing `no.such`"),
    "author.md": (post("", authors=["nobody"]), "author.md:4: unknown author `nobody`"),
    "several.md": ("---\npin: 3\nauthors: [nobody]\n---\n", "several.md:2: `pin` is not"),
    "cold.md": (post(cell("1"), freeze=True), "cold.md:4: this frozen post has no record"),
    "script.py": (
        percent(("markdown", "x"), ("code", "a = 1\nb = a / 0")),
        "script.py:12: this cell",
    ),
}


def test_bad_input_gets_its_place_and_remedy(blog):
    text = (
        blog.write({f"{POSTS}/{name}": each[0] for name, each in FAULTS.items()})
        .build(expect=1)
        .text
    )
    assert [
        name for name, (_, said) in FAULTS.items() if name not in text or said not in text
    ] == [], text
    assert "several.md:2: this post has no date" in text
    assert "several.md:3: unknown author `nobody`" in text
    assert text.count("this post has no date") == 2


def test_any_snippet_of_the_code_is_a_listing_and_a_missing_one_an_error(blog):
    files = {"mkdocs.yml": CONFIG + "markdown_extensions: [pymdownx.snippets]\n"}
    blog.write({**files, "code/run.yaml": "steps: 3\n", "parts/intro.md": "Shared words."})
    blog.post("a", '--8<-- "parts/intro.md"\n\n```yaml\n--8<-- "code/run.yaml"\n```').accept()
    assert "+ steps: 4" in blog.write({"code/run.yaml": "steps: 4\n"}).check(expect=1).text
    blog.write({"parts/intro.md": "Other words."}).build()
    assert "Other words." in blog.page("a")
    text = blog.write({"parts/intro.md": None}).build(expect=1).text
    assert "a.md:6: the snippet's file parts/intro.md does not exist" in text


def test_front_matter_as_people_type_it(blog):
    fields = ["title:\t3.10", "date: '2026-01-05'", "tags: one, two", "categories: Lab"]
    typed = "\r\n".join(["", "---", *fields, "---", "Text"])
    options = "```{python}\n#|echo:false\n# | fig-align: center\n#| tolerance: 1e-3\n1\n```"
    blog.write({f"{POSTS}/a.md": f"{typed}\n\n{options}"}).build()
    assert "<h1>3.10</h1>" in blog.page("a")
    assert "pp-cell" not in blog.article("a")
    entries = json.loads(blog.read("site/search/search_index.json"))["docs"]
    assert ["one", "two"] in [entry.get("tags") for entry in entries]


def test_a_large_blog_is_the_same_however_it_was_built(blog, tmp_path):
    for n in range(70):
        blog.post(
            f"p{n}", f"Post {n}, after [one](p{n // 2}.md#part).\n\n## Part\n\n```c\nint x;\n```"
        )
    blog.build()
    blog.post("p1", "Moved.\n\n## Part", slug="moved").edit("mkdocs.yml", "{file}", "{slug}")
    blog.build()
    assert 'href="../moved/#part"' in blog.page("p2")
    blog.post("p1", "Moved again.\n\n## Part", slug="again").build()
    clean = blog.copy(tmp_path / "clean")
    clean.env["PROOFPAGES_FORK"] = "0"
    clean.build()
    assert blog.files("site") == clean.files("site")
    blog.write({f"{POSTS}/p1.md": None})
    for _ in range(2):
        assert "'p1.md#part'" in blog.build(expect=1).text
