"""Quarto's Markdown through the reader, the renderer and the converter, without a build."""

import json
import random
import re

import markdown
import pytest

from blogs import POSTS, Blog, cell, notebook, post, words
from proofpages import html
from proofpages.findings import Fault
from proofpages.memo import Memo
from proofpages.posts.model import Fence
from proofpages.posts.reading import read_post
from proofpages.render.article import FRAMES_EXTENSION
from proofpages.render.citations.mentions import Library
from proofpages.render.maths.typesetter import Typesetter
from proofpages.render.renderer import Renderer
from proofpages.run.model import CellRun, Output, Run
from proofpages.site.config import add_extensions, project_of, read_config

PLOT = Output("image/svg+xml", "<svg/>")
FRAME = Output("text/html", "<table><tr><td>1</td></tr></table>")
SAID = Output("stdout", "said\n")
FILES = {
    "docs/_variables.yml": "v: 1.2\nsite: {url: 'https://a.org', link: '[A](https://a.org)'}",
    "docs/_shared/_top.qmd": "From the **top**.\n\n{{< include _part.qmd >}}\n",
    "docs/img/root.png": "",
    f"{POSTS}/bare.png": "",
    f"{POSTS}/_part.qmd": "## Part\n\n![Shared](p.png){#fig-shared}\n",
    f"{POSTS}/_open.qmd": "::: callout-tip\nOpened there.\n",
    f"{POSTS}/_loop.qmd": "\n{{< include _loop.qmd >}}\n",
    f"{POSTS}/_bad.qmd": "One\n\n{{< version >}}\n",
    f"{POSTS}/_run.sh": "echo 1\necho '```'\n",
    f"{POSTS}/works.bib": "@misc{one2020, author={Author One}, title={T}, year={2020}}",
}


class Pages:
    def __init__(self, root):
        self.blog = Blog(root).write(FILES)
        config = read_config(root / "mkdocs.yml")
        add_extensions(config)
        self.project, self.memo = project_of(config), Memo()
        self.converter = markdown.Markdown(
            extensions=[*config.markdown_extensions, FRAMES_EXTENSION],
            extension_configs=config.mdx_configs,
        )

    def read(self, text, name="a.qmd"):
        self.blog.write({f"{POSTS}/{name}": text})
        return read_post(self.project, self.blog.root / POSTS / name)

    def article(self, body, outputs=(), name="a.qmd", **front):
        read = self.read(body if name.endswith("ipynb") else post(body, **front), name)
        run = Run(cells=[CellRun(cell.code, outputs=list(outputs)) for cell in read.cells])
        library = Library(self.project, [read], [self.blog.root / POSTS / "works.bib"], self.memo)
        article = Renderer(read, run, None, library, Typesetter(self.memo)).render()
        if article.findings:
            raise Fault(*article.findings)
        return article

    def html(self, body, outputs=(), exported=False, **front):
        article = self.article(body, outputs, **front)
        page = self.converter.reset().convert(article.plain() if exported else article.markdown)
        page = page if exported else article.fill(page)
        return html.without_comments(html.without(page, ".pp-checked"))


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    return Pages(tmp_path_factory.mktemp("quarto") / "blog")


def block(opening, *inner):
    return "\n\n".join([f"::: {opening}", *inner, ":::\n\n"])


TWO = ("![A](a.png){#fig-a}", "![B](b.png){#fig-b}")
TABLE = "| x | y |\n|---|---|\n| 1 | 2 |"
GRID = "+---+----:+\n| x | y   |\n+===+====:+\n| 1 | - a |\n|   | - b |\n+---+-----+"
ANNOTATED = "```sql\nSELECT 1 -- <1>\nFROM t -- <2>\nWHERE a -- <2>\n```\n\n1. One\n2. *Two*"
# Each is a text, and for some selectors the words of all elements that they find.
PROSE = {
    "call-out": ("::: callout-note\nBody\n:::", {".admonition.note > p": ["Note", "Body"]}),
    "titled by a heading": (
        block("{.callout-important}", "## 1. *Mind*", "Body"),
        {".danger > .admonition-title em": ["Mind"], "h2, ol": []},
    ),
    "folded": (
        block('{.callout-tip collapse="true" title="Say \\"hi\\""}', "- a")
        + block("{.callout-warning collapse=false}", "b"),
        {"details:not([open]) > summary": ['Say "hi"'], "details[open] > p": ["b"]},
    ),
    "simple": (
        block("{.callout-note appearance=minimal}", "a"),
        {".pp-callout--simple.pp-callout--no-icon": ["a"]},
    ),
    "numbered call-out": (
        block("{#tip-a .callout-tip}", "## T", "a") + "@tip-a",
        {"#tip-a > .admonition-title": ["Tip 1: T"], "a": ["Tip 1"]},
    ),
    "in a list": (
        "1. a\n\n   ::: callout-note\n   b\n   :::\n\n2. c",
        {"ol > li > .admonition": ["Note b"], "ol > li:nth-child(2)": ["c"]},
    ),
    "code deep inside": (
        block(
            "callout-note",
            block("panel-tabset", "## A", "- a\n\n  ```{.sh filename=f}\n  b\n  ```", "## B", "c"),
        ),
        {".note .tabbed-block": ["a f b", "c"]},
    ),
    "first in an item, and quoted": (
        "- ::: x\n  a\n  :::\n- b\n\nc\n\n> ::: y\n> d\n> :::",
        {"li > .x, blockquote > .y": ["a", "d"], "ul > li": ["a", "b"]},
    ),
    "in Material's": ("!!! tip\n    ::: x\n    b\n    :::", {".admonition.tip > .x": ["b"]}),
    "tabs": (
        block("{.panel-tabset group=g}", "## A", "a", "### In", "## `B` {.active}", "```\nb\n```"),
        {"[data-group=g] label": ["A", "B"], ".tabbed-block": ["a In", "b"], "h2": []}
        | {"input:nth-child(2)[checked]": [""]},
    ),
    "layout": (
        block('{layout="[[40,-20,40],[1]]"}', "### H", "a", "<!-- c -->", "b", "c", "d"),
        {".pp-row": ["H a b", "c", "d"], ".pp-row:first-child > div": ["H a", "", "b"]},
    ),
    "rows": (
        block("{layout-nrow=2}", "![A](a.png)\n![B](b.png)\n![C](c.png)"),
        {".pp-row": ["A B", "C"], ".pp-row figcaption": ["A", "B", "C"]},
    ),
    "columns": (
        block("columns", block('{.column width="30%"}', "a"), block("column", "b")),
        {".pp-columns > div": ["a", "b"], "[style='flex: 0 1 30%']": ["a"]},
    ),
    "grid": (
        block("grid", block("{.g-col-12 .g-col-md-4}", "a")),
        {".pp-grid > [style='--pp-span: 12; --pp-wide-span: 4']": ["a"], ".grid": []},
    ),
    "margin": (
        block("column-margin", "a") + block("{.column-page}", "b") + "[c *d*]{.aside}",
        {".pp-margin": ["a", "c d"], ".pp-wide": ["b"]},
    ),
    "conditions": (
        block("{.content-visible when-format=html unless-format=revealjs}", "a")
        + block("{.content-visible when-format=pdf}", "{{< version >}} no")
        + block("{.content-hidden unless-meta=title.x}", "no")
        + block("{.content-hidden when-profile=draft}", "b")
        + "[no]{.content-hidden when-format=html}[c]{.content-visible}\n\n"
        + "```{.sh .content-visible when-format=pdf}\nno\n```",
        {":scope > *": ["a", "b", "c"]},
    ),
    "sub-figures": (
        "![Z](z.png){#fig-z}\n\n"
        + block("{#fig-all layout-ncol=2}", *TWO, "All")
        + "@fig-b @fig-all",
        {"figcaption": ["Figure 1: Z", "(a) A", "(b) B", "Figure 2: All"]}
        | {"a": ["Figure 2 (b)", "Figure 2"]},
    ),
    "sub-tables": (
        block("{#tbl-all}", TABLE, ": A {#tbl-a}", "All") + "@tbl-a",
        {"figcaption": ["Table 1: All", "(a) A"], "a": ["Table 1 (a)"]},
    ),
    "a captioned picture": (
        '[![A *b* $x$](a.png){fig-alt="Alt" width=4in fig-align=left}](https://a.org)',
        {".pp-align-left a > img[alt=Alt][style='width: 4in']": [""], "figcaption em": ["b"]},
    ),
    "no captions": (
        "![Alt](a.png)\\\n\n![image.png](image.png)\n\n- ![In](a.png)\n\n![F](a.png){align=left}",
        {"figure": [], "img": [""] * 4, ":scope > p": [""] * 3},
    ),
    "pictures' paths and sizes": (
        "![](/img/root.png){height=20} ![](bare){width=50%} ![](f.mp4)",
        {"img[src='../../img/root.png'][style^='height: 20px']": [""]}
        | {"img[src='bare.png'][width='50%']": [""], "video[src='f.mp4']": [""]},
    ),
    "a listing": (
        '```{#lst-q .sql lst-cap="A *query*" filename="q<.sql"}\nSELECT 1\n```\n\n@lst-q',
        {"#lst-q > :first-child": ["Listing 1: A query"], ".filename": ["q<.sql"]},
    ),
    "line numbers": (
        '```{.sh code-line-numbers="2"}\na\nb\n```',
        {".linenos": ["1 2"], ".hll": ["b"]},
    ),
    "a cell as an example": (
        "```{{dot}}\n1\n```\n\n````md\n```{{r}}\n```\n````",
        {"code": ["```{dot} 1 ```", "```{r} ```"]},
    ),
    "theorems": (
        block("{#thm-a}", "## Line", "It is.") + block("proof", "- So.") + "@thm-a",
        {"#thm-a > p": ["Theorem 1 (Line) It is."], ".proof": ["Proof. So."], "a": ["Theorem 1"]},
    ),
    "footnotes in reading order": (
        "A^[First [x](https://a.org)\nline] b[^z] c^[Third]\n\n[^z]: Second",
        {"sup": ["1", "2", "3"], ".footnote li": ["First x line ↩", "Second ↩", "Third ↩"]},
    ),
    "spans": (
        '[a]{.smallcaps} [b]{.underline} [c]{.mark} [d]{#e style="color: red" k=v} [f][g]{.h}'
        "\n\n[g]: https://a.org",
        {".pp-smallcaps, u, mark": ["a", "b", "c"], "#e[data-k=v][style]": ["d"], "a.h": ["f"]},
    ),
    "raw": (
        "```{=html}\n<div id=r>*a*\n\n    $b$</div>\n```\n\n```{=latex}\nno\n```\n\n"
        "`<b>c</b>`{=html}`no`{=tex}",
        {":scope > *": ["*a* $b$", "c"], "b": ["c"]},
    ),
    "annotations": (
        ANNOTATED,
        {".pp-annotated[data-note='2']": ["FROM t # <2>", "WHERE a"]}
        | {".pp-annotations li": ["One", "Two"]},
    ),
    "includes": (
        "{{< include /_shared/_top.qmd >}}\n{{< include _open.qmd >}}\n:::\n\n@fig-shared",
        {"strong, h2, a": ["top", "Part", "Figure 1"], ".tip": ["Tip Opened there."]},
    ),
    "included code": ("```sh\n{{< include _run.sh >}}\n```", {"code": ["echo 1 echo '```'"]}),
    "values": (
        "{{< var v >}} {{< meta title >}} {{< var site.link >}} [B]({{< var site.url >}}/b) "
        "`{{< var v >}}` `{{{< var v >}}}` {{{< x >}}} <!-- {{< no >}} -->",
        {"p": ["1.2 A post A B 1.2 {{< var v >}} {{< x >}}"], "[href='https://a.org/b']": ["B"]},
    ),
    "shortcodes turned off": (
        "```{.md shortcodes=false}\n{{< var no >}}\n```",
        {"code": ["{{< var no >}}"]},
    ),
    "videos": (
        '{{< video https://youtu.be/abc?t=1m5s\n    title="A <b>" aspect-ratio="4x3"\n>}}\n\n'
        "{{< video https://vimeo.com/12 >}} {{< video f.mp4 width=250 >}}",
        {"[style*='4 / 3'] > [src$='.com/embed/abc?start=65'][title='A <b>']": [""]}
        | {"[src*='player.vimeo.com/video/12'], [style*='250px'] > video": ["", ""]}
        | {"blockquote": []},
    ),
    "keys": (
        "{{< kbd Ctrl-C >}}\n\n{{< pagebreak >}}",
        {"kbd": ["Ctrl-C"], ".pp-page-break": [""]},
    ),
    "a table's caption": (
        f'{TABLE}\n\n: Plain {{tbl-colwidths="[75,25]" .striped}}\n\nTable: Above\n\n{TABLE}',
        {".pp-widths-75-25.pp-striped figcaption": ["Plain"], "figcaption": ["Plain", "Above"]},
    ),
    "a grid table": (
        f"{GRID}\n\n: G {{#tbl-g}}",
        {"#tbl-g th": ["x", "y"], "td[style='text-align: right'] li": ["a", "b"]},
    ),
    "a list table": (
        block("list-table", "Cap", "- - x\n  - y\n\n- - []{colspan=2} 1"),
        {"figcaption": ["Cap"], "th": ["x", "y"], "td[colspan='2']": ["1"]},
    ),
    "definitions": (
        "A\n: a *1*\n: a2\n\n`B`\n\n:   b\n    more\n\n    again",
        {"dl > dt": ["A", "B"], "dl > dd": ["a 1", "a2", "b more again"], "dl": [...]},
    ),
    "signs": (
        "H~2~O x^2^ 1--2 a---b `--x` ~~c~~\n\n| one\n|   two",
        {"sub, sup, del": ["2", "2", "c"], "p": ["H2O x2 1–2 a—b --x c", "one two"], "br": [""]},
    ),
    "Markdown in HTML": (
        "<div>\n    <p>[a](https://a.org) **b**</p>\n</div>\n\n"
        "<table><tr><td>`c`</td></tr></table>",
        {"div > p > :is(a, strong)": ["a", "b"], "td > code": ["c"], "pre": []},
    ),
    "what Pandoc forgives": (
        "**a**, b **c? **\n\n`**d **` **kwargs, x ** 2\n\n| x | y |\n|:--|\n| 1 | 2 |\n\n"
        "+---+---+\n| 3 | 4\n+---+---+\n\n```sh\na # <1>\nb # <2>\n```\n1. One",
        {"strong": ["a", "c?"], "td": ["1", "2", "3", "4"], ".pp-mark": ["# <1>"]}
        | {"code": ["**d **", "a # <1> b # <2>"]},
    ),
    "a note with a list in it": (
        "A^[Steps:\n1. one\n] b\n\n:::(.x)\nc\n:::",
        {".footnote li": ["Steps: 1. one ↩"], ":scope > p": ["A1 b", "c"]},
    ),
    "raw blocks around prose": (
        "```{=html}\n<div id=r>\n```\n\na\n\n```{=html}\n</div>\n```\n\nb",
        {"#r": ["a"], ":scope > p": ["b"]},
    ),
    "fillers": ("{{< placeholder 40 20 >}} {{< lipsum 2 >}}", {"img": [""], "br": ["", ""]}),
    "lines of a file": ('```{.sh include="_run.sh" end-line=1}\n```', {"code": ["echo 1"]}),
    "references in their place": (
        "[@one2020]\n\n" + block("{#refs}") + "## After",
        {".pp-bibliography ~ h2": ["After"], "h2": ["After"]},
    ),
    "a diagram's caption": (
        "```{mermaid}\n%%| label: fig-m\n%%| fig-cap: M\ngraph LR\n```",
        {"#fig-m": ["graph LR Figure 1: M"]},
    ),
}


def assert_holds(page, expected):
    for selector, texts in expected.items():
        inners = (
            re.sub(r"<(?=/?(?:div|pre|p|br|li)\b)", " <", e.inner)
            for e in html.select(page, selector)
        )
        found = [words(inner) for inner in inners]
        assert found == texts or (texts == [...] and len(found) == 1), (selector, page)


@pytest.mark.parametrize("exported", [False, True])
@pytest.mark.parametrize("name", PROSE)
def test_a_construct_means_what_it_does_in_quarto(pages, name, exported):
    text, expected = PROSE[name]
    assert_holds(pages.html(text, exported=exported), expected)


CELLS = {
    "a caption each": (
        {"label": "fig-p", "fig_cap": ["Loss", "Accuracy"], "fig_alt": ["One", "Two"]},
        [PLOT, SAID, PLOT],
        {"figcaption": ["Figure 1: Loss", "Figure 2: Accuracy"], "#fig-p-2 [alt=Two]": [""]},
    ),
    "sub-captions": (
        {"label": "fig-p", "fig_cap": "All", "fig_subcap": ["A", "B"], "layout_ncol": 2},
        [SAID, PLOT, PLOT],
        {"#fig-p .pp-row > div": ["(a) A", "(b) B"], "#fig-p > figcaption": ["Figure 1: All"]}
        | {":scope > .pp-output": ["said"], "[alt=B]": [""]},
    ),
    "letters alone": (
        {"label": "tbl-p", "tbl_subcap": True},
        [FRAME, FRAME],
        {"figcaption": ["Table 1", "(a)", "(b)"]},
    ),
    "a listing": (
        {"lst_label": "lst-p", "lst_cap": "Code", "label": "fig-p"},
        [PLOT],
        {"#lst-p": ["Listing 1: Code plot()"], "#fig-p": ["Figure 1"]},
    ),
    "fenced": (
        {"echo": "fenced", "warning": False},
        [],
        {"code": ["```{python} #| warning: false plot() ```"]},
    ),
    "renderings": (
        {"renderings": ["light", "dark"], "fig_cap": "One"},
        [PLOT, PLOT],
        {"figure": ["One"], ".pp-light-content img, .pp-dark-content img": ["", ""]},
    ),
    "only pictures in the margin": (
        {"fig_column": "margin", "out_width": "50%", "fig_link": "https://a.org", "classes": "x"},
        [FRAME, PLOT],
        {".x > .pp-margin a > [style^='width: 50%']": [""], ".pp-margin table": []},
    ),
    "a caption on top": (
        {"fig_cap": "Top", "fig_cap_location": "top"},
        [PLOT],
        {"figure > :first-child": ["Top"]},
    ),
    "printed blocks": (
        {"output": "asis"},
        [Output("stdout", "::: panel-tabset\n## A"), FRAME, Output("stdout", "## B\nb\n:::")],
        {"label": ["A", "B"], ".tabbed-block": ["1", "b"]},
    ),
}


@pytest.mark.parametrize("name", CELLS)
def test_a_cell_option_means_what_it_does_in_quarto(pages, name):
    options, outputs, expected = CELLS[name]
    text = cell("plot()", **options).replace('"fenced"', "fenced")
    assert_holds(pages.html(text, outputs), expected)


def test_a_cell_may_print_the_tabs_of_a_tabset(pages):
    outputs = [Output("stdout", "## A\n"), FRAME, Output("stdout", "## B\n\n```\n# b\n```")]
    page = pages.html(block("panel-tabset", cell("1", output="asis", echo=False)), outputs)
    assert_holds(page, {"label": ["A", "B"], ".tabbed-block": ["1", "# b"]})


def test_the_front_matter_sets_the_look_of_all(pages):
    front = {
        "format": {"html": {"code-fold": True, "code-annotations": "none"}},
        "crossref": {"fig-prefix": "fig.", "fig-title": "Plate", "title-delim": "."},
        "callout-icon": False,
        "abstract": "In *short*.",
    }
    body = f"{cell('1')}{ANNOTATED}\n\n{TWO[0]}\n\n@fig-a\n\n" + block("callout-note", "n")
    expected = {
        ".abstract": ["Abstract In short."],
        ".pp-cell summary": ["Code"],
        ":scope > .highlight, ol": ["SELECT 1 FROM t WHERE a"],
        "figcaption, a": ["Plate 1. A", "fig. 1"],
        ".pp-callout--no-icon": ["Note n"],
    }
    assert_holds(pages.html(body, **front), expected)


def test_blocks_and_annotations_span_a_notebooks_cells(pages):
    book = notebook(
        ("raw", "---\ndate: 1/5/2026\n---"),
        ("markdown", "::: callout-note"),
        ("code", "x = 1  # <1>"),
        ("markdown", "1. One -- 1\n\n:::"),
    )
    page = pages.html(book, [SAID], name="a.ipynb")
    assert_holds(page, {".note > *": ["Note", "x = 1 # <1>", "One -- 1", "said"]})


@pytest.mark.parametrize(
    ("text", "place", "said"),
    [
        ("A\n\n::: callout-note\nB", "a.qmd:8", "never closed"),
        ("A\n\n:::", "a.qmd:8", "closes no block"),
        (":::{note} MyST\nA\n:::", "a.qmd:6", "cannot read `:::{note} MyST`"),
        (block("{.content-hidden when-fromat=html}"), "a.qmd:6", "Did you mean `when-format`?"),
        (":::(.content-hidden)\nA\n:::", "a.qmd:6", "cannot read"),
        (block("content-hidden", cell("1", eco=1)), "a.qmd:10", "unknown cell option"),
        (block("{layout-ncol=two}"), "a.qmd:6", "a whole number"),
        (block('{layout="[[-1]]"}'), "a.qmd:6", "the widths in each row"),
        (block("{.callout-tip collapse=yes}"), "a.qmd:6", "true or false"),
        ("A\nB {{< embed a.ipynb#x >}}", "a.qmd:7", "`embed` is not supported"),
        ("[a]({{< env HOME >}})", "a.qmd:6", "`env` is not supported"),
        ("A {{< include _part.qmd >}}", "a.qmd:6", "a line of its own"),
        ("{{< include _none.qmd >}}", "a.qmd:6", "there is no file `_none.qmd`"),
        ("{{< include ../../../../x.qmd >}}", "a.qmd:6", "outside the project"),
        ("{{< include _loop.qmd >}}", "_loop.qmd:2", "includes itself"),
        ("{{< include _bad.qmd >}}", "_bad.qmd:3", "`version`"),
        ("```sh\n\n{{< var w >}}\n```", "a.qmd:8", "_variables.yml has no `w`"),
        ("{{< var site >}}", "a.qmd:6", "holds several settings"),
        ("{{< video a.mp4 autoplay=1 >}}", "a.qmd:6", "no option `autoplay`"),
        ("{{< video javascript:x >}}", "a.qmd:6", "no video"),
        ("{{< video a.mp4", "a.qmd:6", "never closed"),
        ("![a](a.png){width = 3}", "a.qmd:6", "cannot read these attributes"),
        ("```{ojs}\n1\n```", "a.qmd:6", "Observable"),
        ("a     b\n----- -----\n1     2", "a.qmd:7", "pipe table"),
        ("+---+---+\n| a     |\n+---+---+", "a.qmd:7", "spans others"),
        (cell("1", fig_cap=["A", "B"]), "a.qmd:7", "2 captions, and shows 1 output"),
        ("::: a\n" * 60 + ":::\n" * 60, "a.qmd:15", "more than 50 deep"),
    ],
)
def test_what_cannot_be_shown_is_reported_at_its_line(pages, text, place, said):
    with pytest.raises(Fault) as refusal:
        pages.html(text, [PLOT])
    assert [str(found.place) for found in refusal.value.findings] == [f"{POSTS}/{place}"]
    assert said in str(refusal.value)


def test_no_class_hides_a_python_fence_from_the_gate(pages):
    text = "```{.code-overflow-wrap .column-page .python}\nx = 1\n```"
    assert [fence.language for fence in pages.read(post(text)).all(Fence)] == ["python"]


def test_all_faults_of_a_text_come_in_one_run(pages):
    with pytest.raises(Fault) as refusal:
        pages.read(post(f"{{{{< a >}}}}\n\n$$\nx\n\nB\n{cell('1', eco=1)}:::"))
    assert [found.place.line for found in refusal.value.findings] == [6, 8, 14, 18]


def test_what_has_no_effect_gets_a_notice_at_its_line(pages):
    front = "date: 2026-01-05\ntoc-location: left\nformat:\n  html:\n    own-key: 1\n    toc: true"
    text = f"---\n{front}\n---\n{block('{.p-3}', 'a')}{cell('1', fig_width=3, fig_pos='H')}"
    notices = {(n.place.line, n.problem.split("`")[1]) for n in pages.read(text).notices}
    assert notices == {(3, "toc-location"), (6, "own-key"), (9, ".p-3"), (17, "fig-width")}


def test_the_download_has_no_syntax_that_jupyter_lacks(pages):
    kept = [name for name in PROSE if not re.search("example|values|off|Material|includes", name)]
    texts = [
        re.sub(r"([#@](?:fig|tbl))-", rf"\1-{n}", PROSE[name][0]) for n, name in enumerate(kept)
    ]
    plots = cell("plot()", label="fig-p", fig_cap="All", fig_subcap=["A", "B"])
    secret = block("notes", "Secret", cell("'Secret'"))
    body = "\n\n".join([*texts, block("callout-tip", plots), secret])
    article = pages.article(body, [PLOT, PLOT], format="revealjs")
    cells = json.loads(article.assets[article.notebook])["cells"]
    prose = "\n".join(each["source"] for each in cells if each["cell_type"] == "markdown")
    assert not re.findall(r":::|\{\{<|\^\[|\{[#.=]\w+.*|===|@fig", prose.replace("[g]{.h}", ""))
    for shown in ("**Tip 1: T**", "**Theorem 1", "(b) B", "[Video](<f.mp4>)", "(Third)", "1. One"):
        assert shown in prose.replace("\xa0", " ")
    assert "plot()" in [each["source"] for each in cells]
    assert "Secret" not in json.dumps(cells)


@pytest.mark.parametrize("seed", range(10))
def test_any_mix_of_signs_is_shown_or_reported(pages, seed):
    rng = random.Random(seed)
    lines = [
        *("", "", "", ":::", ":::", ":::", "::: callout-tip", "::: panel-tabset", "::: {#fig-a}"),
        *("::: {layout-ncol=2}", "::: list-table", "::: {#thm-a}", "::: content-visible", "## H"),
        *(
            "- a",
            "  - b",
            "1. c",
            "> d",
            ": e",
            ":   f",
            "| g",
            "+--+",
            "|h |",
            "![i](j.png)",
            "^[k]",
        ),
        *(
            "```",
            "```{=html}",
            "x # <1>",
            "[]{.aside}",
            "{{< var v >}}",
            "{{< kbd >}}",
            "    l",
            TABLE,
        ),
    ]
    shown = 0
    for _ in range(40):
        text = "\n".join(rng.choices(lines, k=rng.randint(1, 7)))
        try:
            page = pages.html(rng.choice([text, f"{rng.choice(lines[6:13])}\n{text}\n:::"]))
        except Fault as fault:
            assert all(finding.place.line >= 6 for finding in fault.findings), text
        else:
            shown += 1
            assert "\ue0f0" not in page and html.balanced(page) == page, text
    assert shown


def test_a_download_numbers_a_notebooks_footnotes_and_leaves_code_alone(pages):
    prose = "A[^a], `[^a]`: yes.\n\n[^a]: The note."
    cells = [("raw", "---\ndate: 2026-01-05\n---"), ("markdown", prose), ("code", "1")]
    article = pages.article(notebook(*cells), name="notes.ipynb")
    shown = json.loads(article.assets[article.notebook])["cells"][2]["source"]
    assert shown.split() == ["A<sup>1</sup>,", "`[^a]`:", "yes.", "<sup>1</sup>", "The", "note."]


def test_a_value_after_a_whole_drawing_keeps_its_evidence(pages):
    body = "```{=html}\n<svg><g></g></svg>\n```\n\nIt is `{python} 1`."
    assert html.select(pages.html(body, [Output("text/plain", "1")]), ".pp-evidence[tabindex]")


def test_a_links_definition_counts_only_outside_code(pages):
    shown = "```text\n[@one2020]: https://a.org\n[red]: https://a.org\n```"
    page = pages.html(f"As in [@one2020], [red]{{.mark}}.\n\n{shown}")
    assert html.select(page, ".pp-citation") and html.select(page, "mark")


def test_a_links_definition_may_name_jupyters_anchor(pages):
    page = pages.html("[Down][there]\n\n## The End\n\n[there]: #The-End\n")
    assert "The-End" in html.anchors(page)


def test_a_numbered_heading_for_the_references_is_not_repeated(pages):
    page = pages.html("## One {#sec-one}\n\nAs in [@one2020].\n\n## References\n")
    assert [words(each.inner) for each in html.select(page, "h2")] == ["1 One", "2 References"]
