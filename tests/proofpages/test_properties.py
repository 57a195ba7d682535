"""Seeded properties of the reader and of the comparisons."""

import io
import random
import re
from html.parser import HTMLParser

import markdown
import pytest
from markdown_it import MarkdownIt
from PIL import Image, ImageDraw

from proofpages.drift.markup import split_markup
from proofpages.drift.pictures import same_picture
from proofpages.drift.text import same_text, steady
from proofpages.findings import Fault, Place
from proofpages.posts.cells import Dialect
from proofpages.posts.model import Cell, Formula, walk
from proofpages.posts.options import Options
from proofpages.posts.prose import read_prose
from proofpages.render.article import Article
from proofpages.render.terminal import coloured
from proofpages.run.cleaning import settle
from proofpages.syntax import meaning


def read(text):
    return read_prose(text, Place("post.md"), Dialect(Options()))


def nested(rng, depth, leaf):
    if not depth:
        return leaf()
    first, rest = rng.choice([("- ", "  "), ("1. ", "   "), ("> ", "> "), ("!!! note", "    ")])
    inner = [line for _ in range(rng.randint(1, 2)) for line in ["", *nested(rng, depth - 1, leaf)]]
    return [first + ("" if "!" in first else "words"), *((rest + x).rstrip() for x in inner)]


@pytest.mark.parametrize("seed", range(40))
def test_every_cell_is_found_at_its_true_line(seed):
    rng, numbers = random.Random(seed), iter(range(10**6))

    def leaf():
        code = f"n{next(numbers)}"
        cell = ["```{python}", "#| echo: false", code, "```"]
        return rng.choice(
            [cell, ["Text", f"and `{{python}} {code}`."], ["````", *cell[::2], "````"][::3]]
        )

    lines = [x for _ in range(4) for x in [*nested(rng, rng.randrange(4), leaf), "", "Break.", ""]]
    expected = {m[0]: at for at, x in enumerate(lines, 1) if (m := re.search(r"\bn\d+", x))}
    cells = [part for part in walk(read("\n".join(lines))) if isinstance(part, Cell)]
    assert {cell.code: cell.code_place.line for cell in cells} == expected


class Outline(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.open, self.found = [], []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.open += [tag] if tag != "p" else []

    def handle_endtag(self, tag):
        del self.open[len(self.open) - (tag != "p") :]

    def handle_data(self, data):
        self.found += [(*self.open, word) for word in data.split()]


@pytest.mark.parametrize("seed", range(60))
def test_lists_nest_as_in_jupyter(seed):
    rng, numbers = random.Random(seed), iter(range(10**6))

    def items(depth):
        marker, lines = rng.choice(["- ", "* ", "1. ", "-   "]), []
        for _ in range(rng.randint(1, 3)):
            lines.append(f"{marker}w{next(numbers)}")
            indent = " " * rng.choice([len(marker), 4])
            below = [[], [f"w{next(numbers)}"], ["", f"w{next(numbers)}"]]
            below += [items(depth - 1), ["", *items(depth - 1)]] if depth else []
            lines += [(indent + line).rstrip() for line in rng.choice(below)]
        return lines

    text = "\n".join(["Intro", *items(2), "", "End"])
    ours = markdown.markdown("".join(read(text)), extensions=["sane_lists"])
    assert Outline(ours).found == Outline(MarkdownIt().render(text)).found, text


@pytest.mark.parametrize("seed", range(20))
def test_any_text_is_read_or_refused_with_a_finding(seed):
    rng = random.Random(seed)
    signs = [
        "\n",
        "\n\n",
        "    ",
        "\t",
        "> ",
        "- ",
        "1. ",
        "```",
        "```{python}",
        "$",
        "$$",
        "\\[",
        "\\]",
    ]
    signs += [
        "`",
        "`{python} ",
        "[@",
        "@fig-a",
        "]",
        "!!! a",
        "# ",
        "|",
        "---",
        "<!--",
        "-->",
        "x",
        "#| ",
    ]
    for _ in range(100):
        text = "".join(rng.choices(signs, k=30))
        try:
            places = [part.place for part in walk(read(text))]
        except Fault as fault:
            places = [finding.place for finding in fault.findings]
        assert all(1 <= place.line <= text.count("\n") + 2 for place in places), text


@pytest.mark.parametrize(
    ("text", "formulas"),
    [
        ("$5 and $10, or $5-$10, or 5$ and 6$", []),
        ("US$5 or US$ 6; from $3 to 4$", []),
        ("$HOME/$USER and `$x$` and \\$y\\$", []),
        ("see \\[1\\] and [a](http://x/$a$)", []),
        ("$x$, the $n$th, $2x$ and $5$", ["x", "n", "2x", "5"]),
        ("$20 for $a<b$ and $c>d$", ["a<b", "c>d"]),
        ("\\(a\\) and \\[b^2\\]", ["a", "b^2"]),
        ("So\n$$\na\n- b\n=\n$$\nthen $c$", ["\na\n- b\n=\n", "c"]),
        ("> $$\n> a > b\n> $$", ["\na > b\n"]),
    ],
)
def test_what_is_maths(text, formulas):
    assert [part.tex for part in walk(read(text)) if isinstance(part, Formula)] == formulas


@pytest.mark.parametrize("seed", range(10))
def test_exported_text_stays_text(seed):
    rng = random.Random(seed)
    signs = [*"*_`[]()#<>&\\!|~^=$:{}'\"", "\n", "\n\n", "```", "    ", "--8<--", "www.a.org", "a"]
    text = "x" + "".join(rng.choices(signs, k=80)) + "x"
    article = Article("a.md")
    token = article.block(f"<div><pre>{coloured(text)}</pre></div>")
    article.markdown = rng.choice([token, f"!!! note\n    {token}", f"- a\n\n    {token}"])
    extensions = ["admonition", "attr_list", "pymdownx.superfences", "pymdownx.magiclink"]
    html = markdown.markdown(article.plain(), extensions=extensions)
    from bs4 import BeautifulSoup

    assert BeautifulSoup(html, "html.parser").pre.text == text


def same(one, other):
    return same_text(steady(one), steady(other), 1e-4)


@pytest.mark.parametrize("seed", range(10))
def test_floats_are_tolerant_and_integers_exact(seed):
    rng = random.Random(seed)
    for _ in range(200):
        number, count = rng.uniform(1, 10) * 10 ** rng.randint(-3, 6), rng.randrange(10**12)
        form = rng.choice(["{!r}", "{:.7f}", "{:.6e}", "{:.6g}"])

        def line(x, n, form=form):
            return f"loss={form.format(x)}, params: {n}"

        if "." in form.format(number) and "." in form.format(near := number * (1 + 2e-7)):
            assert same(line(number, count), line(near, count))
        assert not same(line(number, count), line(number * 1.01, count))
        assert not same(line(number, count), line(number, count + 1))


@pytest.mark.parametrize(
    ("one", "other", "alike"),
    [
        ("0.12345", "0.12346", True),
        ("[0.5     0.25001]", "[0.5  0.25]", True),
        ("-0.000", "0.000", True),
        ("1.1920929e-07", "2.3841858e-07", True),
        ("<Box at 0x7f3a2b1c0d90>", "<Box at 0x7fffffff0000>", True),
        ("Wall time: 1.2 s", "Wall time: 340 ms", True),
        ("Trained in 12.5s", "Trained in 9.1s", True),
        (
            "4/4 ━━━━━━━━━━━━━━━━━━━━ 1s 8ms/step - loss: 0.5",
            "4/4 ━━━━━━━━━━━━━━━━━━━━ 0s 950us/step - loss: 0.5",
            True,
        ),
        ("100%|███| 9/9 [00:00<00:00, 91.2it/s]", "100%|█████| 9/9 [00:12<00:00,  1.40s/it]", True),
        ("/tmp/tmpab_12/x", "/tmp/tmpzz9/x", True),
        ("4/4 1s 8ms/step - loss: 0.5", "4/4 1s 8ms/step - loss: 0.7", False),
        ("100%|█| 9/9 [00:00<00:00, 1.0it/s]", "100%|█| 8/8 [00:00<00:00, 1.0it/s]", False),
        ("accuracy 0.91", "accuracy 0.92", False),
        ("epsilon 1e-05", "epsilon 1e-06", False),
        ("rate 0.0001", "rate 0.0002", False),
        ("half-life 3.2 s", "half-life 4.1 s", False),
        ("version 2.15.0", "version 2.15.1", False),
        ("2,766,529", "2,766,528", False),
        ("30", "30.0", False),
        ("It has 2766529.", "It has 2766530.", False),
        ("Doubling time: 20 min", "Doubling time: 45 min", False),
        ("p = 1.2345678e-09", "p = 3.4567891e-07", False),
        ("-1.0491634e-08", "-4.4095274e-09", True),
        ("Time for epoch 1 is 0.9 sec", "Time for epoch 1 is 1.4 sec", True),
        ("Elapsed: 0.00436", "Elapsed: 0.5", True),
        ("Elapsed time: 0:00:00.000928", "Elapsed time: 0:00:01.5", True),
        ("loss 0.25, time 0.005s", "loss 0.25, time 0.9s", True),
        ("loss 0.25, time 0.005s", "loss 0.35, time 0.005s", False),
        ("2027-01-02 07:24:02,355 INFO go", "2027-02-03 01:00:00,001 INFO go", True),
        ("code/w.py:3: UserWarning: x", "code/w.py:4: UserWarning: x", True),
        ("[00:00<00:00,\u200744.28it/s]", "[00:00<00:00,\u200747.05it/s]", True),
        ("0xff00", "0xff01", False),
        ("a b", "a\nb", False),
    ],
)
def test_what_counts_as_the_same_text(one, other, alike):
    assert same(one, other) == same(other, one) == alike


@pytest.mark.parametrize("seed", range(10))
def test_a_redrawn_line_ends_as_its_last_drawing(seed):
    rng = random.Random(seed)
    text, last = "", []
    for _ in range(5):
        drawings = ["x" * rng.randint(1, 30) for _ in range(rng.randint(1, 9))]
        wipes = [rng.choice(["\r", "\b" * len(d) + "\r", "\r\x1b[2K"]) for d in drawings[:-1]]
        text += "".join(
            d + w for d, w in zip(drawings, [*wipes, rng.choice(["\n", "\r\n"])], strict=True)
        )
        last.append(drawings[-1])
    assert settle(text) == "\n".join(last) + "\n"


def plot(points, form="png", **style):
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with rc_context(style):
        axes = (figure := Figure(dpi=200)).add_subplot(xlim=(0, 1), ylim=(0, 1), title="Loss")
        axes.scatter(*zip(*points, strict=True), s=8, alpha=0.6)
        axes.plot(*zip(*sorted(points)[::20], strict=True))
        figure.savefig(buffer := io.BytesIO(), format=form, metadata={"Date": None})
    return buffer.getvalue()


@pytest.mark.parametrize("seed", range(4))
def test_one_moved_point_shows_and_rounding_does_not(seed):
    rng = random.Random(seed)
    points = [(rng.random(), rng.random()) for _ in range(200)]
    nudged = [(x + rng.gauss(0, 1e-5), y + rng.gauss(0, 1e-5)) for x, y in points]
    assert plot(points) != plot(nudged)
    assert same_picture(plot(points), plot(nudged))
    assert not same_picture(plot(points), plot([(points[0][0], points[0][1] + 0.01), *points[1:]]))
    drawn = [split_markup(plot(each, "svg").decode())[0] for each in (points, points)]
    assert drawn[0] == drawn[1]


def drawing(resample=Image.Resampling.BOX, fill="teal", x=400):
    picture = Image.new("RGB", (1600, 1200), "white")
    pen = ImageDraw.Draw(picture)
    pen.line((50, 70, 1500, 1100), "black", 6)
    pen.ellipse((x, 700, x + 40, 740), fill)
    pen.text((900, 100), "Shape (30, 30)", "black", font_size=70)
    picture.resize((400, 300), resample).save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()


def test_other_anti_aliasing_is_the_same_picture():
    for resample in (Image.Resampling.LANCZOS, Image.Resampling.BILINEAR, Image.Resampling.BICUBIC):
        assert same_picture(drawing(), drawing(resample))
    assert not same_picture(drawing(), drawing(fill="steelblue"))
    assert not same_picture(drawing(), drawing(x=410))


def test_the_digest_of_code_is_the_same_on_every_python():
    # Frozen posts' records hold such digests, so this value may never change.
    code = 'def f(a, /, b=1, *c):\n    """Doc."""\n    return f"{a!r:>{b}} x", [n for n in c]\n'
    assert meaning(code) == "078b7fe104163c33"
    assert meaning(code.replace('"""Doc."""', '"""\n    Doc.\n    """  # why')) == meaning(code)
