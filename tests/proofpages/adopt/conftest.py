import os
import subprocess
import sys
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import pytest
import yaml

import launcher
from adopt.old_site import picture, write
from proofpages.adopt.jekyll import import_site

SMALL_SITE = {
    "_config.yml": "url: http://lab.example.org\nbaseurl: /notes\npermalink: pretty\n",
    "_posts/2018-01-01-Other.md": "---\ntitle: Other\n---\n## A section\n",
    "img/a.png": picture("red"),
    "img/b c.png": picture("blue"),
}


@dataclass
class Imported:
    root: Path
    findings: list

    def _parts(self, path):
        _, header, body = (self.root / "docs" / path).read_text("utf-8").split("---\n", 2)
        return yaml.safe_load(header), body.replace("<!-- more -->\n\n", "", 1)

    def header(self, path="blog/posts/post.md"):
        return self._parts(path)[0]

    def body(self, path="blog/posts/post.md"):
        return self._parts(path)[1].removesuffix("<!-- more -->\n").strip()

    @property
    def summary(self):
        """Each finding as `file:line: problem`, from the old site's root."""
        return [str(finding).split("/old/", 1)[1].split("\n")[0] for finding in self.findings]


@pytest.fixture
def imported(tmp_path):
    """Imports a small site with one more post, whose body begins on line 4 if it has no header."""
    numbers = count()

    def run(body="", header="", files=None):
        folder = tmp_path / str(next(numbers))
        post = {"_posts/2018-02-03-Post.md": f"---\ntitle: Post\n{header}---\n{body}"}
        old = write(folder / "old", SMALL_SITE | post | (files or {}))
        findings = import_site(old, folder / "new", "proofpages==0.1.0")
        return Imported(folder / "new", findings)

    return run


@pytest.fixture(scope="session")
def command():
    """Runs `proofpages` or `mkdocs` as a user would, and gives what it printed."""

    def run(folder, program, *arguments, expect=0, tools=Path(sys.executable).parent):
        outer = ("PYTHONPATH", "PYTEST_", "GITHUB_", "MAKE", "SITE_URL", "REPO_URL", "VIRTUAL_ENV")
        env = {name: value for name, value in os.environ.items() if not name.startswith(outer)}
        words = [tools / program if tools else program, *map(str, arguments)]
        if launcher.can_launch(words[0], folder, env):
            code, text = launcher.launch(words, folder, env, timeout=900)
            assert code == expect, text
            return text
        result = subprocess.run(
            words,
            cwd=folder,
            env=env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=900,
        )
        assert result.returncode == expect, result.stdout
        return result.stdout

    return run
