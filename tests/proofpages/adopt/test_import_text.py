"""Liquid and kramdown in, our Markdown out."""

import random

import pytest

from proofpages.findings import Place
from proofpages.posts.model import Cell, Citation, Fence, Formula, Listing, Reference, walk
from proofpages.posts.options import Options
from proofpages.posts.prose import read_prose
from proofpages.posts.sentences import Dialect
from proofpages.render.maths.typesetter import Typesetter

CONVERTED = [
    # Liquid
    ("{{ page.title | upcase }}", "POST"),
    ("{{ page.date | date_to_string }}", "03 Feb 2018"),
    ("a{{ page.subtitle }}b", "ab"),
    ("{% if page.title == 'Post' %}yes{% else %}no{% endif %}", "yes"),
    ("{% assign n = 2 %}{% for i in (1..n) %}{{ i }}{% endfor %}", "12"),
    ("{% capture x %}a{% endcapture %}{{ x }}{% comment %}b{% endcomment %}", "a"),
    ("{% for p in site.posts %}{{ p.title }} {% endfor %}", "Post Other"),
    ("{% raw %}{{ a }} {% b %}{% endraw %}", "{{ a }} {% b %}"),
    ("[a]({% post_url 2018-01-01-Other %})", "[a](other.md)"),
    ("![a]({% link img/a.png %})", "![a](../../img/a.png)"),
    # Links
    ('![a]({{ "/img/a.png" | prepend: site.baseurl }})', "![a](../../img/a.png)"),
    ('![a]({{ " /img/a.png " | prepend: site.baseurl }})', "![a](../../img/a.png)"),
    ('![a]({{ "img/a.png" | absolute_url }} "A title")', '![a](../../img/a.png "A title")'),
    ("<img src= '{{ site.baseurl }}/img/a.png'>", '<img src="../../img/a.png">'),
    ('<img srcset="/notes/img/a.png 2x">', '<img srcset="../../img/a.png 2x">'),
    ("![a](/img/b c.png)", "![a](../../img/b%20c.png)"),
    ("![a](/notes/IMG/A.PNG)", "![a](../../img/a.png)"),
    ("![a](../../../../img/a.png)", "![a](../../img/a.png)"),
    ("[![a](/img/a.png)](/notes/)", "[![a](../../img/a.png)](../../index.md)"),
    ("[a](https://LAB.example.org/notes/2018/01/01/Other)", "[a](other.md)"),
    ("[a](/notes/2018/01/01/Other/index.html#a-section)", "[a](other.md#a-section)"),
    ("[a][1]\n\n[1]:/notes/2018/01/01/Other/", "[a][1]\n\n[1]:other.md"),
    ("[a](/notes/search/index.html#grains)", "[a](../../tags.md)"),
    ("[a](/elsewhere/)", "[a](http://lab.example.org/elsewhere/)"),
    ('<img data-src="/img/a.png">', '<img data-src="../../img/a.png">'),
    ('<p style="background: url(/img/a.png)">', '<p style="background: url(../../img/a.png)">'),
    ("[a `]` b](/img/a.png){: .wide}", "[a `]` b](../../img/a.png){: .wide}"),
    # Code
    ("a ` b\n\nso $$x$$ ` c", "a &#96; b\n\nso $x$ &#96; c"),
    ("```Python\nx\n```", "```{.python .unchecked}\nx\n```"),
    ("~~~ ruby\nx\n~~~", "```{.ruby .unchecked}\nx\n```"),
    ("```{r setup}\nx\n```", "```{.r .unchecked}\nx\n```"),
    ("a\n\n\tx\n\t  y", "a\n\n```{.text .unchecked}\nx\n  y\n```"),
    ("- a\n\n      x", "- a\n\n  ```{.text .unchecked}\n  x\n  ```"),
    ("> ```\n> x\n> ```", "> ```{.text .unchecked}\n> x\n> ```"),
    ("{% highlight c linenos %}\n```\n{% endhighlight %}", "````{.c .unchecked}\n```\n````"),
    ("a {% highlight c %}x{% endhighlight %} b", "a \n\n```{.c .unchecked}\nx\n```\n\n b"),
    ("<h2>A</h2>\n```\nx\n```", "<h2>A</h2>\n\n```{.text .unchecked}\nx\n```"),
    ("--8<-- 'secret.txt'", ";--8<-- 'secret.txt'"),
    # Maths
    ("so $$x^2$$ is", "so $x^2$ is"),
    ("$ x_1 $ and $a\\*b$", "$x_1$ and $a*b$"),
    (r"$\\{x\\}$ and $\{y\}$", r"$\{x\}$ and $\{y\}$"),
    (r"$\text{a\_b}$", r"$\text{a\_b}$"),
    (r"\\(x\\) and \\[y\\]", "$x$ and $$y$$"),
    ("CO$_2$ is", r"CO\(_2\) is"),
    ("<p>$a &lt; b$</p>", "<p>$a < b$</p>"),
    ("<p>$a<b$</p>\n\nso $$x$$", "<p>$a<b$</p>\n\nso $x$"),
    ('<p title="<p>"\n>a</p>\n\nso $$x$$', '<p title="<p>"\n>a</p>\n\nso $x$'),
    ("from $HOME and $PATH", r"from \$HOME and \$PATH"),
    (r"\(plain\)", "&#40;plain&#41;"),
    ("so\n$$\na\n\nb\n$$", "so\n$$\na\nb\n$$"),
    # Kramdown
    ("{::comment}\na\n\n## b\n{:/comment}", "<!--\na\n\n## b\n-->"),
    ("1. a\n```\n1. b\n  * c\n```", "1. a\n```{.text .unchecked}\n1. b\n  * c\n```"),
    ("| `a|b` | $|x|$ |\n| c |", "|  |  |\n| --- | --- |\n| `a|b` | $|x|$ |\n| c |  |"),
    ("a[^1]\n\n[^1]: b\n\n[^2]: c", "a[^1]\n\n[^1]: b\n\n<!-- [^2]: c -->"),
    ("a[^1]\n\n[^1]: b\n\n    c", "a[^1]\n\n[^1]: b\n\n    c"),
    ("1. a\n  * b\n    * c\n2. d", "1. a\n   * b\n     * c\n2. d"),
    ("a | b\n|--|--|\n1 | 2", "| a | b |\n| -- | -- |\n| 1 | 2 |"),
    ('<section markdown="1">\n\na', '<section markdown="1">\n\na\n\n</section>'),
    ("<div><center>a</div>\n\nb</div>", "<div><center>a</center>\n</div>\n\nb"),
    ("#1 a\\\\\n!!! b", "&#35;1 a<br>\n&#33;!! b"),
    ("# A\n\nB\n---", "## A\n\n### B"),
    ("## A\n\n## A", "## A\n\n## A {#a-1}"),
    ("## A\n{: #mine .no_toc}", "## A {#mine}"),
    ("1. TOC\n{:toc}", "[TOC]"),
    ("a {::comment}b{:/comment}", "a <!--b-->"),
    ("a | b | c\n--|:-:\n1 | 2", "| a | b | c |\n| -- | :-: | --- |\n| 1 | 2 |  |"),
]

UNTOUCHED = [
    "Plain *prose*, `code with $x$ and [a](/b)`, and me@example.org.",
    "[a](https://example.org/a_(b)) <https://example.org> [m](mailto:a@example.org)",
    "$$\n\\newcommand{\\R}{\\mathbb{R}} x\n- y\n$$\n\nIn $\\R$.",
    "$p(a|b)$ and $|x|$",
    "| a | b |\n|---|--:|\n| 1 | 2 |",
    'A paragraph\n{: .lead}\n\n[a](https://example.org){:target="_blank"}',
    '<div markdown="1">\n*a*\n</div>',
    '<a id="here"></a> [up](#here)',
    "<!-- [a](/nowhere) $\\wrong$ -->",
]

REPORTED = [
    ("a\n\n[b](/notes/gone/)", 6, "`/notes/gone/` is no longer linked", "b<!-- missing"),
    ('<img alt="b" src="gone.png">', 4, "`gone.png` is no longer", 'data-missing-src="gone.png"'),
    ("[b](#gone)", 4, "no such anchor", "[b](#)"),
    ("[b](/2018/01/01/Other/#gone)", 4, "no such anchor", "[b](other.md)"),
    ("$$\na\n\\wrong\n$$", 6, "`\\wrong` is not a known command", "<code>"),
    ("See \\eqref{gone}.", 4, "refers to no formula", "<code>"),
    ("{% gist 1 %}", 4, "`{% gist 1 %}` was left as written", "{% gist 1 %}"),
    ("$\\frac{{a}}{b}$", 4, "`{{a}}` was left as written", "$\\frac{{a}}{b}$"),
    ("{{ 'a' | no_filter }}", 4, "left as written", "{{ 'a' | no_filter }}"),
    ("{% include gone.html %}", 4, "the site has no _includes/gone.html", "{% include gone"),
    ("{% include_relative ../../x %}", 4, "the site has no ../x", "{% include_relative"),
    ("a\n{% if x %}b", 5, "the Liquid of this file was left as written", "{% if x %}b"),
    ("a\n{% highlight c %}b", 5, "never closed", "{% highlight c %}b"),
    ("- a\n{: .wide}", 5, "`{: .wide}` was left out", "- a"),
    ("<script>let a = '$x$'</script>", 4, "this script was copied", "let a = '$x$'"),
    ("<SCRIPT>let a = '$x `'</SCRIPT>", 4, "this script was copied", "let a = '$x `'"),
    ('<img srcset="/img/a.png 1x, gone 2x">', 4, "`gone`", ' srcset="../../img/a.png 1x"'),
    # The line is the old file's, whatever Liquid added or took away above it.
    ("{% for i in (1..5) %}\n{{ i }}\n{% endfor %}\n[b](gone)", 7, "`gone`", "b<!--"),
    ("{% if false %}\n\n\n{% else %}\n\n[b](gone)\n{% endif %}", 9, "`gone`", "b<!--"),
    ("{% highlight c %}\n\nx\n{% endhighlight %}\n\n[b](gone)", 9, "`gone`", "b<!--"),
]


@pytest.mark.parametrize(("old", "new"), CONVERTED + [(text, text) for text in UNTOUCHED])
def test_what_converts_needs_no_mention(imported, old, new):
    result = imported(old + "\n")
    assert result.body() == new
    assert result.summary == []


@pytest.mark.parametrize(("old", "line", "problem", "kept"), REPORTED)
def test_what_does_not_convert_is_kept_and_reported(imported, old, line, problem, kept):
    result = imported(old + "\n")
    (finding,) = result.summary
    assert finding.startswith(f"_posts/2018-02-03-Post.md:{line}: ")
    assert problem in finding
    assert kept in result.body()


def test_includes_take_parameters_and_report_at_the_tag(imported):
    files = {"_includes/figure.html": '\n\n<img alt="{{ include.alt }}" src="{{ include.src }}">'}
    body = "{% include figure.html src='/img/a.png' alt=page.title %}\n"
    result = imported(body + "{% include figure.html src='gone' %}", files=files)
    assert '<img alt="Post" src="../../img/a.png">' in result.body()
    assert [line.split(": ")[0] for line in result.summary] == ["_posts/2018-02-03-Post.md:5"]


def test_only_real_section_tags_part_slides(imported):
    first = "a `<section>`\n<!--\n</section><section>\n-->\n\n```\n</section>\n```"
    body = f"<section>\n{first}\n</section><section>\nb\n</section>"
    slides = imported(body, header="layout: slide\n").body().split("\n\n---\n\n")
    assert slides == [first.replace("```", "```{.text .unchecked}", 1), "b"]


def test_an_include_that_includes_itself_ends(imported):
    result = imported("{% include a.html %}", files={"_includes/a.html": "x{% include a.html %}"})
    assert "includes itself" in result.summary[0]


def test_data_files_are_there_for_liquid(imported):
    files = {"_data/runs.csv": "name,loss\nfirst,0.5\n"}
    result = imported("{% for run in site.data.runs %}{{ run.loss }}{% endfor %}", files=files)
    assert (result.body(), result.summary) == ("0.5", [])


FRAGMENTS = [
    *("\n", "\n", "\n\n", "\n\n", " ", "    ", "\t", "word", "- ", "1. ", "> ", "# ", "---", "|"),
    *("```", "```{python}", "~~~{python}", "```python", "```{source} a.b", "`", "`{python} 1`"),
    *("$", "$$", "$x$", "$\\wrong$", "$$\\wrong$$", "\\(", "\\)", "\\[", "\\]", "\\\\(", "\\\\)"),
    *("\\begin{align}", "\\end{align}", "\\wrong", "\\eqref{a}", "[@key]", "@fig-a", "[", "]"),
    *("<div>", "</div>", "<pre>", "</pre>", "<b>", "<code>", "</code>", "<!--", "-->", "{: .a}"),
    *("{% highlight python %}", "{% endhighlight %}", "{{ page.title }}", "[a](", ")", "!!! note"),
    *("[^a]: ", ": ", "![", "https://example.org/"),
]


def test_no_old_text_runs_or_fails_the_build(imported):
    generator = random.Random(1)
    bodies = ["".join(generator.choices(FRAGMENTS, k=14)) for _ in range(600)]
    files = {f"_posts/2018-01-01-p{n}.md": f"---\n---\n{body}" for n, body in enumerate(bodies)}
    result = imported(files=files)
    typesetter = Typesetter(None)
    formulas = fences = 0
    for number, body in enumerate(bodies):
        new = (result.root / f"docs/blog/posts/p{number}.md").read_text().split("---\n", 2)[2]
        for part in walk(read_prose(new, Place(repr(body)), Dialect(Options()))):
            assert not isinstance(part, Cell | Listing | Reference), (body, new)
            assert not (isinstance(part, Citation) and part.bracketed), (body, new)
            if isinstance(part, Fence):
                fences += 1
                assert part.unchecked, (body, new)
            if isinstance(part, Formula):
                formulas += 1
                typesetter.typeset(part.tex, display=part.display, place=part.place, macros={})
    assert min(formulas, fences) > 50
