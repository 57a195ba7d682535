"""Whole files, read without a build."""

import json
import pickle

import pytest

from blogs import POSTS, Blog, notebook, post
from proofpages.findings import Fault
from proofpages.posts.reading import read_post
from proofpages.posts.schema import DECK_THEMES
from proofpages.site.config import load_project
from proofpages.site.theme.assets import STATIC

DATED = ("raw", "---\ndate: 2026-01-05\n---")


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    blog = Blog(tmp_path_factory.mktemp("reading") / "blog")
    project = load_project(blog.root / "mkdocs.yml")

    def written_and_read(name, text, folder=POSTS):
        blog.write({f"{folder}/{name}": text})
        return read_post(project, project.root / folder / name)

    return written_and_read


def test_a_post_lists_its_links(read):
    lines = [
        '[![a](in.png)](out.md "Title") `[no](code.md)` <!-- [no](comment.md) -->',
        '<img alt="x > y"',
        '  src="raw.png"> ![b](my file.png) [c][name]',
        "",
        "- ![Caption](<fig.png>){#fig-a}",
        "",
        "[name]: defined.csv",
    ]
    links = read("a.md", post("\n".join(lines))).links
    assert {link.address: link.place.line for link in links} == {
        "out.md": 6,
        "in.png": 6,
        "raw.png": 8,
        "my file.png": 8,
        "fig.png": 10,
        "defined.csv": 12,
    }


@pytest.mark.parametrize(
    ("above", "title"),
    [
        ("**Notes on gradients**\n\nSome words first.", "My notes"),
        ("[![Open it](badge.svg)](https://example.org) <!-- a note -->", "Setup"),
    ],
)
def test_a_heading_after_prose_is_no_title(read, above, title):
    book = read("my-notes.ipynb", notebook(DATED, ("markdown", above), ("markdown", "# Setup")))
    assert book.meta["title"] == title
    assert len(book.pieces) == (1 if title == "Setup" else 3)


def test_a_hidden_block_may_span_cells(read):
    cells = [("markdown", "::: content-hidden\nSecret"), ("code", "1"), ("markdown", ":::")]
    book = read("a.ipynb", notebook(DATED, *cells))
    assert book.parts[1:] == book.cells
    assert [cell.options.include for cell in book.cells] == [False]


@pytest.mark.parametrize(
    "book",
    [
        {"nbformat": 3, "metadata": {}},
        {"nbformat": 3, "metadata": {}, "worksheets": [{"cells": [{"cell_type": "heading"}, 3]}]},
        {"nbformat": 4, "cells": [{"cell_type": "code", "metadata": [1]}]},
    ],
)
def test_a_malformed_notebook_is_refused(read, book):
    with pytest.raises(Fault, match=r"a\.ipynb:1: this file is JSON, but not a notebook"):
        read("a.ipynb", json.dumps(book))


def said(read, front, body="", **where):
    with pytest.raises(Fault) as refusal:
        read("a.md", f"---\n{front}\n---\n{body}", **where)
    return {found.place.line: f"{found.problem} {found.remedy}" for found in refusal.value.findings}


@pytest.mark.parametrize(
    ("front", "line", "advice"),
    [
        ("tags: [a, b\ndate: 2026-01-05", 2, "Close the [: tags: [a, b]"),
        ("date: 2026-01-05\ntags: [a, b", 3, "Close the [: tags: [a, b]"),
        ('title: "A\ntags: [a]\ndate: 2026-01-05', 2, 'Close the ": title: "A"'),
        ("title:A\ndate: 2026-01-05", 2, "after the colon: title: A"),
        ("date: 2026-01-05\ntitle:A\ntags: [a]", 3, "after the colon: title: A"),
        ("title:A", 2, "after the colon: title: A"),
        ("title: A\n date: 2026-01-05", 3, "Remove its indentation"),
        (" title: A\ndate: 2026-01-05", 2, "Remove its indentation"),
        ("title: A\n\tdate: 2026-01-05", 3, "Remove its indentation"),
        ("execute:\n  echo: false\n   eval: true", 4, "by 2 spaces"),
        ("title: A: b\ndate: 2026-01-05", 2, 'Quote the value: title: "A: b"'),
        ("title: [WIP] A\ndate: 2026-01-05", 2, 'Quote the value: title: "[WIP] A"'),
        ("title: A\ndate: 2026-02-30", 3, "year-month-day"),
        ("date: 2026-01-05\ndate-modified: 2026-02-30", 3, "year-month-day"),
    ],
)
def test_a_slip_in_yaml_gets_its_line_and_the_mend(read, front, line, advice):
    found = said(read, front)
    assert list(found) == [line]
    assert advice in found[line]


def test_all_that_is_wrong_comes_in_one_run(read):
    front = "title:A\ndate: soon\ntags: [a\nhide: true\nworkflow: 3\nexecute:\n  eco: 1\n  eval: 2"
    assert list(said(read, front)) == [2, 3, 4, 5, 6, 8, 9]
    assert list(said(read, "pin: 3\nresources: 4", "\n$$\nx")) == [2, 3, 6]


def test_on_an_ordinary_page_other_plugins_keep_their_keys(read):
    front = "image: {a: b}\ntheme: 3\nexecute: now\nhide: false\ntags: a, b"
    page = read("a.md", f"---\n{front}\n---\n", folder="docs")
    assert (page.meta["image"], page.meta["hide"], page.meta["tags"]) == (
        {"a": "b"},
        [],
        ["a", "b"],
    )
    assert not page.frozen
    assert list(said(read, f"{front}\nlist: member", folder="docs")) == [7]


def test_every_theme_for_decks_is_shipped():
    shipped = {path.stem for path in (STATIC / "vendor/reveal/theme").glob("*.css")}
    assert set(DECK_THEMES.split()) == {"default", *shipped}


def spoilt(value):
    """Copies of a JSON value, each with one thing in it replaced by another kind of thing."""
    yield from (None, 3, "x", [3], {"x": 3})
    if isinstance(value, dict):
        yield from ({**value, key: bad} for key in value for bad in spoilt(value[key]))
    elif isinstance(value, list):
        for at, item in enumerate(value):
            yield from ([*value[:at], bad, *value[at + 1 :]] for bad in spoilt(item))


def test_a_notebook_spoilt_anywhere_is_read_or_refused(read):
    more = {"metadata": {"tags": ["a"], "format": "html"}, "attachments": {"a": {"image/png": ""}}}
    cells = [DATED, ("raw", "![](attachment:a)", more), ("code", "1")]
    book = notebook(*cells, kernelspec={"name": "python3"}, language_info={"name": "python"})
    outcomes = set()
    for each in spoilt(json.loads(book)):
        try:
            outcomes.add(read("a.ipynb", json.dumps(each)).name)
        except Fault as fault:
            outcomes.add(fault.findings[0].place.path)
    assert outcomes == {f"{POSTS}/a.ipynb"}


def test_what_was_read_of_a_faulty_post_comes_back_from_a_worker(read):
    with pytest.raises(Fault) as refusal:
        read("a.md", "---\npin: 3\nauthors: [one]\n---\n")
    sent = pickle.loads(pickle.dumps(refusal.value))
    assert sent.findings == refusal.value.findings
    assert sent.post.undated and sent.post.meta["authors"] == ["one"]
