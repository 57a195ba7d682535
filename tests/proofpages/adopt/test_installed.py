"""The tool as its users get it: from a wheel or from git, outside this checkout, on its own."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from functools import cache
from pathlib import Path

import pytest

from adopt.old_site import FILES, snapshot, write

REPOSITORY = Path(__file__).parents[3]

EXISTING_SITE = {
    "mkdocs.yml": """\
site_name: Handbook
theme: {name: material, palette: {primary: teal}}
markdown_extensions: [admonition, pymdownx.superfences, {pymdownx.tabbed: {alternate_style: true}}]
plugins:
  - search
  - blog
""",
    "docs/index.md": "# Home\n\nIt costs $5, or $6 with {{ extras }}. Ask @somebody.\n",
    "docs/guide/set-up.md": (
        '# Set-up\n\n!!! note\n\n    Use `$HOME`.\n\n=== "Python"\n\n'
        "    ```python\n    raise SystemExit\n    ```\n\n[Home](../index.md#home)\n"
    ),
    "docs/blog/index.md": "# News\n",
    "docs/blog/posts/hello.md": "---\ndate: 2024-01-31\n---\n\n# Hello\n\nA *first* post.\n",
    "docs/files/example.py": "raise SystemExit\n",
}


@cache
def pythons():
    """The supported interpreters on PATH and in pyenv, by minor version."""
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]
    oldest = int(re.search(r"3\.(\d+)", project["requires-python"])[1])
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    folders = [*map(Path, os.get_exec_path()), *sorted(pyenv.glob("versions/*/bin"))]
    found = {sys.version_info.minor: sys.executable}
    for path in (path for folder in folders for path in folder.glob("python3.*")):
        minor = path.name.removeprefix("python3.")
        if minor.isdecimal() and int(minor) >= oldest and int(minor) not in found:
            # pyenv has a stand-in for every version, which fails unless that one is selected.
            trial = subprocess.run([path, "-c", "import ensurepip"], capture_output=True)
            if trial.returncode == 0:
                found[int(minor)] = path
    return found


@pytest.fixture(scope="module")
def clone(tmp_path_factory, command):
    """A repository that holds this checkout's sources as they are now."""
    folder = tmp_path_factory.mktemp("clone")
    names = command(REPOSITORY, "git", "ls-files", "-coz", "--exclude-standard", tools=None)
    files = [name for name in names.split("\0") if (REPOSITORY / name).is_file()]
    write(folder, {name: (REPOSITORY / name).read_bytes() for name in files})
    who = ["-c", "user.name=Author One", "-c", "user.email=one@example.org"]
    for arguments in (["init"], ["add", "."], [*who, "commit", "--no-gpg-sign", "-m", "All"]):
        command(folder, "git", *arguments, tools=None)
    return folder


@pytest.fixture(scope="module")
def wheel(tmp_path_factory, command):
    folder = tmp_path_factory.mktemp("wheel")
    command(REPOSITORY, "python", "-m", "build", "--wheel", "--outdir", folder)
    (path,) = folder.glob("*.whl")
    return path


@pytest.fixture(scope="module")
def blog_on(tmp_path_factory, wheel, command):
    """A blog whose Makefile has installed the tool, with nothing but that Python and make."""
    folder = tmp_path_factory.mktemp("installed")

    # Not a fixture's parameter: pytest would install again each time that it came back to one.
    @cache
    def make(age):
        if age == "newest" and len(pythons()) == 1:
            pytest.skip("only one supported Python is on PATH or in pyenv")
        python = pythons()[(min if age == "oldest" else max)(pythons())]
        command(folder, "proofpages", "init", age, "--from", wheel)
        # Most of what pip would compile is never imported.
        settings = [f"PYTHON={python}", "PIP_COMPILE=0"]
        command(folder / age, "make", "check", "lock", *settings, tools=None)
        return folder / age

    yield make
    shutil.rmtree(folder)


@pytest.fixture(scope="module", params=["oldest wheel", "oldest git", "newest wheel", "newest git"])
def installed(request, blog_on, wheel, clone, command):
    """The folder of the commands, and the line that leads back to where they came from."""
    age, source = request.param.split()
    blog = blog_on(age)
    tools = blog / ".venv/bin"
    url = wheel.as_uri() if source == "wheel" else f"git+{clone.as_uri()}"
    if f"@ {url}" not in command(blog, "pip", "freeze", tools=tools):
        command(blog, "pip", "install", "--force-reinstall", "--no-deps", url, tools=tools)
    if source == "git":
        url += "@" + command(clone, "git", "rev-parse", "HEAD", tools=None).strip()
    return tools, f"proofpages @ {url}"


def test_the_tool_brings_no_framework(blog_on):
    lock = blog_on("oldest") / "requirements.lock"
    names = re.findall(r"(?m)^[\w-]+", lock.read_text().lower())
    assert "mkdocs-material" in names
    assert not {"proofpages", "tensorflow", "keras", "torch", "matplotlib"} & set(names)


def test_a_new_blog_passes_at_once(installed, tmp_path, command):
    tools, line = installed
    assert "CI cannot reach" in command(tmp_path, "proofpages", "init", "lab", tools=tools)
    blog = tmp_path / "lab"
    assert line in (blog / "requirements.txt").read_text().splitlines()
    command(blog, "proofpages", "check", tools=tools)
    command(blog, "mkdocs", "build", "--strict", tools=tools)
    page = (blog / "site/posts/square-roots/index.html").read_text("utf-8")
    assert "1.4142135624" in page
    assert "test_it_reaches_the_square_root" in page
    assert any((blog / "site").rglob("KaTeX_Main-Regular.woff2"))


def test_an_existing_site_keeps_its_pages(installed, tmp_path, command):
    tools, _ = installed

    def built():
        command(tmp_path, "mkdocs", "build", "--strict", tools=tools)
        return snapshot(tmp_path / "site")

    def content(page):
        return re.search(rb"(?s)<h1.*?</article>", page)[0].split()

    write(tmp_path, EXISTING_SITE)
    before = built()
    write(tmp_path, {"mkdocs.yml": EXISTING_SITE["mkdocs.yml"] + "  - proofpages\n"})
    after = built()
    assert before.keys() <= after.keys()
    for name in ("index.html", "guide/set-up/index.html"):
        assert content(after[name]) == content(before[name])
    assert b"A <em>first</em> post." in after["blog/2024/01/31/hello/index.html"]
    assert b'data-md-color-primary="teal"' in after["index.html"]


def test_import_needs_nothing_more(blog_on, tmp_path, command):
    write(tmp_path / "old", FILES)
    command(tmp_path, "proofpages", "import", "old", "new", tools=blog_on("newest") / ".venv/bin")
    assert any((tmp_path / "new/tests/records").rglob("*surface*"))
