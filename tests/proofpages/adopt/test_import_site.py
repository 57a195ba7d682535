"""Front matter, addresses, members and files of an imported site."""

import json
import shutil
import subprocess
from datetime import date, datetime

import pytest
import yaml

from adopt.old_site import FILES, snapshot, write
from proofpages.adopt.jekyll import import_site
from proofpages.findings import Fault, UsageError

TOOL = "proofpages==0.1.0"

# The config, the post's path, its front matter, and the address that Jekyll gives it.
ADDRESSES = [
    ("permalink: pretty", "_posts/2018-02-03-A-B.md", "", "/2018/02/03/A-B/"),
    ("permalink: pretty", "_posts/2018-2-3-A b_c?.md", "", "/2018/02/03/A-b_c/"),
    ("permalink: pretty", "_posts/2018-02-03-Größe.md", "", "/2018/02/03/Größe/"),
    ("permalink: pretty", "_posts/2018-02-03-A.md", "category: My Lab", "/my lab/2018/02/03/A/"),
    ("permalink: pretty", "_posts/2018-02-03-A.md", "categories: X y", "/x/y/2018/02/03/A/"),
    ("permalink: pretty", "x/_posts/old/2018-02-03-A.md", "category: y", "/x/y/2018/02/03/A/"),
    ("permalink: pretty", "_posts/2018-02-03-A.md", "date: 2019-04-05", "/2019/04/05/A/"),
    ("permalink: pretty", "_posts/2018-02-03-A.md", "slug: B", "/2018/02/03/B/"),
    ("permalink: pretty", "_posts/2018-02-03-A.md", "permalink: /mine/", "/mine/"),
    (
        "timezone: UTC",
        "_posts/2018-02-03-A.md",
        "date: 2018-02-03 23:00:00 -0500",
        "/2018/02/04/A.html",
    ),
    ("title: x", "_posts/2018-02-03-A.html", "", "/2018/02/03/A.html"),
    ("permalink: /:year/:i_month/:slug", "_posts/2018-02-03-A_b.md", "", "/2018/2/a-b.html"),
]


def site_with(tmp_path, config, path, header):
    return write(tmp_path / "old", {"_config.yml": config, path: f"---\n{header}\n---\nText\n"})


@pytest.mark.parametrize(("config", "path", "header", "address"), ADDRESSES)
def test_the_old_address_becomes_an_alias(tmp_path, config, path, header, address):
    assert import_site(site_with(tmp_path, config, path, header), tmp_path / "new", TOOL) == []
    (post,) = (tmp_path / "new/docs/blog/posts").iterdir()
    assert yaml.safe_load(post.read_text("utf-8").split("---\n")[1])["aliases"] == [address]


@pytest.mark.skipif(not shutil.which("jekyll"), reason="Jekyll is not installed")
def test_jekyll_agrees_on_those_addresses(tmp_path):
    sites = [site_with(tmp_path / str(n), *case[:3]) for n, case in enumerate(ADDRESSES)]
    script = """ARGV.each { |site| Jekyll::Site.new(Jekyll.configuration(
        "source" => site, "destination" => site + "/../built", "quiet" => true)).process }"""
    subprocess.run(["ruby", "-Ku", "-rjekyll", "-e", script, *sites], check=True)
    built = [
        [f"/{n}".removesuffix("index.html") for n in snapshot(s.parent / "built")] for s in sites
    ]
    assert built == [[case[3]] for case in ADDRESSES]


HEADERS = [
    ("tags: \t\ta b a", {"tags": ["a", "b"]}),
    ("tags: [a b, 2018]", {"tags": ["a b", "2018"]}),
    ("date: 2018-02-03 10:30", {"date": datetime(2018, 2, 3, 10, 30)}),
    ("published: false", {"draft": True, "aliases": None}),
    ("header-img: img/b c.png", {"image": "../../img/b%20c.png"}),
    ("comments: false\nvisualworkflow: false", {"comments": False, "workflow": None}),
    ("redirect_from: /was/", {"aliases": ["/2018/02/03/Post/", "/was/"]}),
    ("theme: beige\nvertical: x\nnotebookfilename: y", {"theme": None}),
    ("author: A Guest & B Guest", {"author": ["A Guest", "B Guest"]}),
    ("author: Guest, A.", {"author": "Guest, A."}),
    ("references: ['[A](http://a.org)']", {"references": [{"title": "A", "url": "http://a.org"}]}),
    ("references:\n- A: http://a.org", {"references": [{"title": "A", "url": "http://a.org"}]}),
    (
        "references:\n- {name: A, link: /img/a.png}",
        {"references": [{"title": "A", "url": "../../img/a.png"}]},
    ),
    (
        "references: [{title: A, url: 'doi:10.1/a'}]",
        {"references": [{"title": "A", "url": "https://doi.org/10.1/a"}]},
    ),
    ("references: A book", {"references": [{"title": "A book"}]}),
]


@pytest.mark.parametrize(("old", "new"), HEADERS)
def test_front_matter(imported, old, new):
    result = imported(header=old + "\n")
    assert {key: result.header().get(key) for key in new} == new
    assert result.summary == []


REPORTED = [
    ("subtitle: One: two", "`subtitle` is not YAML", {"subtitle": "One: two", "title": "Post"}),
    ("date: 2018-26-08", "`2018-26-08` is not a date", {"date": date(2018, 2, 3)}),
    ("auther: Somebody", "`auther` was left out", {}),
    ("layout: post3dplot", "the layout `post3dplot` was not converted", {}),
    ("header-img: img/gone.png", "no longer linked", {"image": None}),
    ("theme: plaid\nlayout: slide", "no theme `plaid`", {"format": "revealjs", "theme": None}),
    ("notebookfilename: x\nlayout: notebook", "there is no _data/x.json", {}),
    ("dataset: /gone.json\nlayout: projector", "no longer linked", {}),
    ("plydata: /img/a.png\nlayout: plysurface", "replaced by a link to its data", {}),
]


@pytest.mark.parametrize(("old", "problem", "new"), REPORTED)
def test_front_matter_that_does_not_convert(imported, old, problem, new):
    result = imported("Text", header=old + "\n")
    (finding,) = result.summary
    assert finding.startswith("_posts/2018-02-03-Post.md:3: ")
    assert problem in finding
    assert {key: result.header().get(key) for key in new} == new
    assert result.body().startswith("Text")
    assert "{python}" not in result.body()


@pytest.mark.parametrize(
    ("name", "id"),
    [
        ("AUTHOR ONE", "author-one"),
        ("Dr. Áuthor One", "author-one"),
        ("One, Author", "author-one"),
        ("Writer Two", "writer-middle-two"),
        ("W. Two", "writer-middle-two"),
        ("A. One", None),
        ("Author", None),
        ("Author Once", None),
    ],
)
def test_an_author_is_linked_only_to_the_one_member_who_fits(imported, name, id):
    members = "- name: Author One\n- name: Another One\n- name: Writer (Middle) Two\n"
    header = imported(header=f"author: {name}\n", files={"_data/members.yml": members}).header()
    assert (header.get("authors"), header.get("author")) == (([id], None) if id else (None, name))


@pytest.mark.parametrize(
    "name", ["2018-02-03 Spaced.md", "2018-26-08-Spaced.md", "2999-01-01-Spaced.md"]
)
def test_a_post_that_jekyll_passed_over_is_not_published_now(imported, name):
    result = imported(files={f"_posts/{name}": "---\n---\nText"})
    (path,) = (result.root / "docs/blog/posts").glob("*spaced.md")
    assert result.header(f"blog/posts/{path.name}")["draft"] is True
    assert "imported as a draft" in result.summary[0]


def test_posts_of_one_name_or_one_address_all_survive(imported):
    files = {
        "_posts/2018-02-03-Post.markdown": "---\n---\nTwin",
        "_posts/2019-01-01-post.md": "Later",
    }
    result = imported("First", files=files)
    pages = [f"blog/posts/{name}.md" for name in ("post", "post-2", "post-3")]
    assert [result.body(page) for page in pages] == ["Twin", "First", "Later"]
    aliases = [result.header(page).get("aliases") for page in pages]
    assert aliases == [["/2018/02/03/Post/"], None, ["/2019/01/01/post/"]]
    assert "also had the address" in result.summary[0]


def test_an_old_address_that_the_new_blog_needs_is_reported(imported):
    result = imported(header="permalink: /tags/\n")
    assert "aliases" not in result.header()
    assert "now belongs to docs/tags.md" in result.summary[0]


def test_a_link_to_a_draft_is_not_published(imported):
    files = {"_drafts/2018-03-01-Plan.md": "---\n---\n"}
    result = imported("[plan](/notes/2018/03/01/Plan/)", files=files)
    assert "it leads to a draft" in result.summary[0]


def test_a_file_of_the_template_is_copied_only_if_a_post_uses_it(imported):
    files = {"css/mine.css": "a {}", "css/theirs.css": "b {}"}
    result = imported('<link rel="stylesheet" href="/notes/css/mine.css">', files=files)
    assert list(snapshot(result.root / "docs/css")) == ["mine.css"]


def test_a_notebook_of_the_third_format(imported):
    code = {"cell_type": "code", "input": ["1 + 1"], "language": "python", "metadata": {}}
    code["outputs"] = [{"output_type": "pyout", "prompt_number": 1, "text": ["2"], "metadata": {}}]
    cells = [{"cell_type": "heading", "level": 2, "source": ["Sum"], "metadata": {}}, code]
    notebook = {
        "nbformat": 3,
        "nbformat_minor": 0,
        "metadata": {},
        "worksheets": [{"cells": cells}],
    }
    files = {"_data/x.json": json.dumps(notebook)}
    body = imported(header="layout: notebook\nnotebookfilename: x\n", files=files).body()
    assert body == (
        "## Sum\n\n```{.python .unchecked}\n1 + 1\n```\n\n"
        '<div class="unchecked" markdown>\n\n```text\n2\n```\n\n</div>'
    )


@pytest.mark.parametrize("saved", ['{"cells": [', "[]", '{"nbformat": 4}'])
def test_a_broken_notebook_costs_only_itself(imported, saved):
    header = "layout: notebook\nnotebookfilename: x\n"
    result = imported("Text", header=header, files={"_data/x.json": saved})
    assert result.body() == "Text"
    assert result.summary[0].startswith("_data/x.json:1: the notebook was left out")


def test_every_old_file_is_converted_copied_or_named(tmp_path):
    old = write(tmp_path / "old", FILES)
    before = snapshot(old)
    findings = import_site(old, tmp_path / "new", TOOL)
    assert snapshot(old) == before
    new, summary = snapshot(tmp_path / "new"), "\n".join(map(str, findings))
    copied = {name for name, content in before.items() if content in new.values()}
    converted = {name for name in before if name.startswith(("_posts", "_drafts", "projects"))}
    converted |= {"about.md", "_data/members.yml", "_includes/note.html"}
    for name in before.keys() - copied - converted:
        assert name in summary or f"{name.split('/')[0]}/" in summary
    assert len([name for name in new if name.startswith("docs/blog/posts/")]) == 7


def test_files_saved_on_windows_give_the_same_blog(tmp_path):
    typed = (".md", ".markdown", ".yml", ".html")
    windows = {
        name: "\ufeff" + text.replace("\n", "\r\n")
        for name, text in FILES.items()
        if name.endswith(typed) and name != "README.md"
    }
    results = []
    for name, files in (("unix", FILES), ("windows", FILES | windows)):
        findings = import_site(write(tmp_path / name / "old", files), tmp_path / name / "new", TOOL)
        results.append((snapshot(tmp_path / name / "new"), [f.place.line for f in findings]))
    assert results[0] == results[1]


def test_a_link_out_of_the_old_site_is_not_followed(tmp_path):
    old = write(tmp_path / "old", {"_config.yml": ""})
    (old / "notes.txt").symlink_to(write(tmp_path, {"private.txt": "private"}) / "private.txt")
    (finding,) = import_site(old, tmp_path / "new", TOOL)
    assert finding.place.path.endswith("old/notes.txt")
    assert b"private" not in snapshot(tmp_path / "new").values()


@pytest.mark.parametrize(
    ("files", "new", "error", "message"),
    [
        ({"old/_config.yml": ""}, "old/new", UsageError, "never changed"),
        ({"old/index.html": ""}, "new", UsageError, "has no _config.yml"),
        (
            {"old/_config.yml": "", "new/Makefile": "mine"},
            "new",
            UsageError,
            "overwrite .*Makefile",
        ),
        ({"old/_config.yml": "a: 1\ntitle: a: b"}, "new", Fault, "_config.yml:2: this is not YAML"),
        ({"old/_config.yml": "", "old/a.md": b"\n\xe9"}, "new", Fault, "a.md:2: .* not UTF-8"),
        ({"old/_config.yml": "", "old/_data/members.yml": "a: b"}, "new", Fault, "list of members"),
    ],
)
def test_a_refusal_writes_nothing(tmp_path, files, new, error, message):
    before = snapshot(write(tmp_path, files))
    with pytest.raises(error, match=message):
        import_site(tmp_path / "old", tmp_path / new, TOOL)
    assert snapshot(tmp_path) == before
