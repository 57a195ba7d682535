import random
from html import escape

import pytest
from bs4 import BeautifulSoup

from proofpages import html

ADDRESSES = {
    '<img alt="x > y" src="a">': ["a"],
    "<A HREF = a?b=1&amp;c&copy=2>": ["a?b=1&c&copy=2"],
    '<img srcset="a 1x,b,c 2x, d, data:,e">': ["a", "b,c", "d", "data:,e"],
    "<video poster=a><track src=' b '></video><object data=c></object><i data=d>": ["a", "b", "c"],
    """<p style="a: URL( 'a b' ); b: url(c); content: 'url(d)'">""": ["a b", "c"],
    "<style>/* url(a) */ p { b: url(b) }</style>": ["b"],
    '<svg><use href="#a" style="b:url(#b)"/><image xlink:href="c"/><a href="#d"/></svg>': [
        "c",
        "#d",
    ],
    "<td style=a:url(a)><img src=b></td>": ["a", "b"],
    "<noscript><img src=a></noscript>": ["a"],
    "<b><a href=a>overlapping</b> tags</a>": ["a"],
    '<iframe srcdoc="<a href=a>"></iframe><!-- <a href=b> --><script>"<a href=c>"</script>': [],
    '<textarea><a href=a></textarea>&lt;a href=b&gt;<a title=" href=c" data-src=d href="">': [],
}
ENDS = {
    "<p class=x>a<p>b": "<p>b",
    "<ul><li>a<li class=x>b</ul>c": "<ul><li>a</ul>c",
    "<div class=x><div>a</div>b</div>c": "c",
    "a<img class=x>b<br class=x />c": "abc",
    "<div><span class=x>a</div>b": "<div></div>b",
    "a\r\n<i class=x>😀</i>\r\nb": "a\r\n\r\nb",
}
BALANCED = {
    "</div>a<b>c": "a<b>c</b>",
    "<div><b>a</div>": "<div><b>a</b></div>",
    '<i title="</i> > <b>">a': '<i title="</i> > <b>">a</i>',
    '<script>"</div><b>"</script><!-- <b> -->': '<script>"</div><b>"</script><!-- <b> -->',
}
TEXT = ["a", " ", "\n", "\r\n", "é😀", "&amp;", "&lt;b&gt;", " < ", " > ", '"', " src=x "]
HIDING = ["<!-- <img src=x> -->", "<script>'<a href=x></div>'</script>"]
SOUP = [
    *TEXT,
    *HIDING,
    "<",
    ">",
    "</",
    "='",
    "\0",
    "\r",
    "<!--",
    "<a href=",
    "<img src=y>",
    "<svg>",
]
SOUP += [f"<{end}{name}>" for name in ("div", "p", "b", "table", "td", "li") for end in ("", "/")]


@pytest.mark.parametrize(("markup", "expected"), ADDRESSES.items())
def test_addresses(markup, expected):
    assert html.addresses(markup) == expected
    assert html.addresses(html.with_addresses(markup, "../{}".format)) == [
        f"../{address}" for address in expected
    ]


@pytest.mark.parametrize(("markup", "expected"), ENDS.items())
def test_an_element_ends_where_a_browser_ends_it(markup, expected):
    assert html.without(markup, ".x") == expected


@pytest.mark.parametrize(("markup", "expected"), BALANCED.items())
def test_balance(markup, expected):
    assert html.balanced(markup) == expected


def test_anchors_text_and_comments():
    page = '<body id=a><a name="b&amp;"></a><input name=c><!-- <i id=d> --><i title=">" id=e>f &lt;'
    assert html.anchors(page) == {"a", "b&", "e"}
    assert html.plain_text(page + "<style>g</style>") == "f <"
    assert html.without_comments("a<!-- > --><i title='<!-- -->'>") == "a<i title='<!-- -->'>"


def test_an_attribute_is_set_added_or_removed():
    (element,) = html.select(markup := "<svg viewBox='0' id=a class='b c'>", "svg")
    edits = [element.setting("id", None), element.setting("class", '"'), element.setting("x", "1")]
    assert html.spliced(markup, edits) == """<svg x="1" viewBox='0' class="&quot;">"""


def document(chance, depth=0):
    """Pieces of sound HTML. An address is a pair: as typed, and as meant."""
    for _ in range(chance.randrange(5)):
        yield chance.choice(TEXT + HIDING)
        name = chance.choice(["div", "SECTION", "video"])
        meant = "".join(chance.choices("ab&'\"<>/é", k=3))
        quote, space = chance.choice("'\""), chance.choice([" ", "\n", "\r\n", "  "])
        yield f"<{name}{space}title='> src=\"x\"'{space}"
        yield f"src={quote}{escape(meant)}{quote}", meant
        yield f"{space}hidden>"
        yield from document(chance, depth + 1) if depth < 3 else ()
        yield f"</{name}>"


@pytest.mark.parametrize("seed", range(4))
def test_a_rewrite_changes_the_addresses_and_no_other_character(seed):
    chance = random.Random(seed)
    for _ in range(40):
        pieces = list(document(chance))
        typed = "".join(p if isinstance(p, str) else p[0] for p in pieces)
        moved = "".join(p if isinstance(p, str) else f'src="../{escape(p[1])}"' for p in pieces)
        assert html.with_addresses(typed, "../{}".format) == moved
        assert html.balanced(typed) == typed
        other = BeautifulSoup(typed, "html.parser")
        assert html.addresses(typed) == [tag["src"] for tag in other.select("[src]")]
        assert "".join(html.plain_text(typed).split()) == "".join(other.get_text().split())


@pytest.mark.parametrize("seed", range(4))
def test_tag_soup_is_never_lost_or_misplaced(seed):
    chance = random.Random(seed)
    for _ in range(500):
        soup = "".join(chance.choices(SOUP, k=chance.randrange(25)))
        assert "".join(typed for _, typed in html.tokens(soup)) == soup
        assert html.with_addresses(soup, lambda address: address) == soup
        for element in html.select(soup, "*"):
            assert soup[element.start] == "<" and soup[element.inner_start - 1] == ">", soup
            assert element.inner_start <= element.inner_end <= element.end <= len(soup), soup
        assert all(soup[start] == "<" for start, _, _ in html.comments(soup)), soup


def test_balanced_tags_stay_inside_what_holds_them():
    chance = random.Random(0)
    tags = [f"<{end}{name}>" for name in ("div", "b", "details", "ul", "p") for end in ("", "/")]
    for _ in range(500):
        once = html.balanced("".join(chance.choices(tags + TEXT + HIDING, k=15)))
        assert html.balanced(once) == once
        page = f"<div>{once}</div><hr>"
        assert [element.tag for element in html.select(page, ":scope > *")] == ["div", "hr"]


def test_a_balance_may_count_other_elements():
    balance = html.Balance({"svg", "a"})
    assert balance.feed("<svg><a href='<a>'><b></a></b></a>") == "<svg><a href='<a>'><b></a></b>"
    assert balance.open == ["svg"]


def test_only_comments_and_empty_paragraphs_are_blank():
    assert html.is_blank("</p>\n<!-- a --><P> </P><p>")
    assert not any(map(html.is_blank, ["<p><img></p>", "&nbsp;", "<p>a"]))


@pytest.mark.parametrize(
    "table",
    [
        "<table>\n<tr>\n<th>a</th>\n<td>1</td></tr><tr><td>b<br>c</td><td>2</td></tr></table>",
        '<TABLE><TR><TH title="</tr>">a<TD>1<TR><TD>b<BR/>c<TD>2</TABLE>',
    ],
)
def test_a_table_is_laid_out_a_row_to_a_line(table):
    rows = [line.split() for line in html.laid_out(table).splitlines() if line.strip()]
    assert rows == [["a", "1"], ["b"], ["c", "2"]]


def test_a_drawings_attributes_are_those_of_its_first_real_tag():
    drawing = '<?xml version="1.0"?><!-- <svg width="1"> --><svg id="a>b" viewBox="0 0 2 3"><svg>'
    assert html.svg_attributes(drawing) == {"id": "a>b", "viewbox": "0 0 2 3"}
    assert html.svg_attributes("<p>none</p>") == {}
