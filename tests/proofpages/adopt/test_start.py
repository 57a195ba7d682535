"""`init` and `new`, through the command."""

import os
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest
import yaml

from adopt.old_site import snapshot, write
from proofpages.adopt import scaffold
from proofpages.adopt.init import init_blog
from proofpages.adopt.names import slug
from proofpages.adopt.new import new_post
from proofpages.disk import write_new
from proofpages.findings import UsageError
from proofpages.html import plain_text
from proofpages.site.config import load_project

TOOL = "proofpages==0.1.0"
TITLE = """It's "fast": $5 & <b> `x` #1"""


@pytest.fixture(scope="module")
def started(tmp_path_factory, command):
    folder = tmp_path_factory.mktemp("start")
    said = command(folder, "proofpages", "init", "my lab", "--from", TOOL)
    assert "cd 'my lab'" in said
    assert "CI cannot reach" not in said
    return folder / "my lab"


@pytest.fixture
def blog(started, tmp_path):
    return shutil.copytree(started, tmp_path / "blog")


def test_the_example_goes_out_of_date_as_its_post_says(blog, command):
    command(blog, "proofpages", "check")
    code = blog / "code/roots.py"
    code.write_text(code.read_text().replace("guess = number\n", "guess = number / 3\n"))
    assert "square-roots.md" in command(blog, "proofpages", "check", expect=1)
    command(blog, "proofpages", "accept")


def test_the_example_can_be_removed_as_the_manual_says(blog, command):
    for name in ("docs/blog/posts/square-roots.md", "code/roots.py", "tests/test_roots.py"):
        (blog / name).unlink()
    command(blog, "proofpages", "accept")
    command(blog, "proofpages", "check")


def test_every_kind_of_new_post_builds_and_passes(blog, command):
    kinds = {"a": [], "b": ["--notebook"], "c": ["--slides"], "d": ["--notebook", "--slides"]}
    for name, options in kinds.items():
        command(blog, "proofpages", "new", *options, f"{name}: {TITLE}")
    command(blog, "mkdocs", "build", "--strict")
    for name, options in kinds.items():
        page = (blog / f"site/posts/{name}-its-fast-5-b-x-1/index.html").read_text("utf-8")
        assert "The mean is 2.8." in plain_text(page)
        assert "$5 &amp; &lt;b&gt; `x` #1</h1>" in page
        assert ("pp-deck" in page) == ("--slides" in options)
    assert "accept" in command(blog, "proofpages", "check", expect=1)
    command(blog, "proofpages", "accept")
    command(blog, "proofpages", "check")


def test_make_passes_a_title_as_typed(blog, command):
    (blog / ".venv").mkdir()
    (blog / ".venv/bin").symlink_to(os.path.dirname(sys.executable))
    (blog / ".venv/installed-newest").touch()
    # -o, because this must not install anything into the tests' own environment.
    title = f"-{TITLE} $(HOME)"
    command(blog, "make", "-o", ".venv/installed-newest", "new", f"TITLE={title}", tools=None)
    (post,) = (blog / "docs/blog/posts").glob("its-*")
    assert yaml.safe_load(post.read_text().split("---\n")[1])["title"] == title


@pytest.mark.parametrize("existing", ["patch-size.md", "Patch-Size.ipynb", "2027/patch-size.py"])
def test_new_never_overwrites_or_shadows_a_post(blog, existing):
    before = snapshot(write(blog / "docs/blog/posts", {existing: "mine"}))
    with pytest.raises(UsageError, match=f"{existing} exists"):
        new_post(load_project(blog / "mkdocs.yml"), "Patch size", notebook=False, slides=False)
    assert snapshot(blog / "docs/blog/posts") == before


def test_new_without_a_title_shows_how(blog, command):
    assert 'TITLE="' in command(blog, "proofpages", "new", "", expect=2)


def test_new_signs_with_the_git_name(blog):
    subprocess.run(["git", "init", "-q"], cwd=blog, check=True)
    subprocess.run(["git", "config", "user.name", "Author One"], cwd=blog, check=True)
    post = new_post(load_project(blog / "mkdocs.yml"), "A", notebook=False, slides=False)
    assert "\nauthor: Author One\n" in post.read_text()


def test_new_in_a_site_with_no_blog(tmp_path, command):
    config = "site_name: A\ntheme: {name: material}\nplugins: [proofpages]\n"
    write(tmp_path, {"mkdocs.yml": config, "docs/index.md": "# A\n"})
    command(tmp_path, "proofpages", "new", "Index")
    command(tmp_path, "mkdocs", "build", "--strict")
    assert "The mean is 2.8." in plain_text(
        (tmp_path / "site/index-post/index.html").read_text("utf-8")
    )


@pytest.mark.parametrize(
    ("title", "name"),
    [
        ("Größe & café", "grosse-cafe"),
        ("../../etc", "etc"),
        ("判别器 β", "判别器-β"),
        ("हिन्दी", "हिन्दी"),
        ("word " * 40, "-".join(["word"] * 12)),
        ("x" * 300, "x" * 60),
    ],
)
def test_file_names(title, name):
    assert slug(title) == name


def test_init_works_beside_other_files(tmp_path):
    init_blog(write(tmp_path, {"notes.txt": "mine", "docs/a.md": "mine"}), TOOL)
    assert (tmp_path / "docs/a.md").read_text() == "mine"
    assert (tmp_path / "requirements.txt").read_text().split("\n")[scaffold.TOOL_LINE - 1] == TOOL


@pytest.mark.parametrize(
    ("existing", "message"),
    [("mkdocs.yml", "add `- proofpages`"), ("README.md", "overwrite"), ("docs", "overwrite")],
)
def test_init_never_overwrites(tmp_path, existing, message):
    with pytest.raises(UsageError, match=message):
        init_blog(write(tmp_path, {existing: "mine"}), TOOL)
    assert snapshot(tmp_path) == {existing: b"mine"}


def test_a_failed_write_leaves_nothing(tmp_path):
    with pytest.raises(UsageError, match=r"Nothing was written: .*gone"):
        write_new(tmp_path / "blog", {"a/b.txt": b"text", "c.png": tmp_path / "gone"})
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("installed", "theme"),
    [
        ({"materialx"}, "materialx"),
        ({"material"}, "material"),
        ({"material", "materialx"}, "material"),
    ],
)
def test_a_new_blog_names_the_theme_that_is_installed(tmp_path, monkeypatch, installed, theme):
    monkeypatch.setattr(scaffold, "entry_points", lambda group: SimpleNamespace(names=installed))
    init_blog(tmp_path, TOOL)
    assert f"theme:\n  name: {theme}\n" in (tmp_path / "mkdocs.yml").read_text()
    required = (tmp_path / "requirements.txt").read_text().split("\n")
    assert required[scaffold.TOOL_LINE - 1] == TOOL
    assert ("mkdocs-materialx" in required) == (theme == "materialx")
