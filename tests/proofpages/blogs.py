"""One harness for most tests: files go in; a report, an exit code and a site come out."""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from html import unescape
from pathlib import Path
from textwrap import dedent

import launcher

BIN = Path(sys.executable).parent
REPOSITORY = Path(__file__).parents[2]
POSTS = "docs/blog/posts"
CONFIG = """\
site_name: Test blog
site_url: https://example.org/lab/blog/
theme: {name: material}
plugins:
  - search
  - tags
  - blog: {post_url_format: "{file}"}
  - proofpages
"""


def cell(code, language="python", **options):
    header = "".join(f"#| {k.replace('_', '-')}: {json.dumps(v)}\n" for k, v in options.items())
    return f"\n```{{{language}}}\n{header}{dedent(code).strip()}\n```\n\n"


def post(body, title="A post", **front):
    fields = "".join(f"{key}: {json.dumps(value)}\n" for key, value in front.items())
    return f"---\ntitle: {json.dumps(title)}\ndate: 2026-01-05\n{fields}---\n\n{body}"


def notebook(*cells, **metadata):
    """Each cell is (type, source), or (type, source, further fields)."""
    made = []
    for kind, source, *more in cells:
        fields = {"cell_type": kind, "metadata": {}, "source": source.splitlines(keepends=True)}
        fields |= {"outputs": [], "execution_count": None} if kind == "code" else {}
        made.append(fields | (more[0] if more else {}))
    return json.dumps(
        {"cells": made, "metadata": metadata, "nbformat": 4, "nbformat_minor": 4}, indent=1
    )


def words(html):
    return " ".join(unescape(re.sub(r"<[^>]*>", "", html)).split())


def environment(**more):
    quiet = {k: v for k, v in os.environ.items() if not k.startswith("GITHUB_")}
    return {**quiet, "NO_MKDOCS_2_WARNING": "1", **more}


@dataclass
class Result:
    code: int
    text: str

    @property
    def ran(self):
        """The names of the posts that were run, without folder or suffix."""
        return sorted(Path(name).stem for name in re.findall(r"Running (docs/\S+)", self.text))


class Blog:
    def __init__(self, root):
        self.root, self.env = root, {}
        if not root.exists():
            self.write({"mkdocs.yml": CONFIG, "docs/index.md": "# Home\n"})

    def copy(self, root):
        shutil.copytree(self.root, root, ignore=shutil.ignore_patterns(".cache", "site"))
        return Blog(root)

    def write(self, files):
        """None deletes a file."""
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
            else:
                path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return self

    def post(self, name, body, **front):
        return self.write({f"{POSTS}/{name}.md": post(body, **{"title": name, **front})})

    def read(self, name):
        return (self.root / name).read_text("utf-8")

    def edit(self, name, old, new):
        assert old in self.read(name)
        return self.write({name: self.read(name).replace(old, new)})

    def path_of(self, program):
        return BIN / program

    def start(self, program, *args, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, **options}
        options.setdefault("env", environment(**self.env))
        return subprocess.Popen(
            [self.path_of(program), *args],
            cwd=self.root,
            stdin=subprocess.DEVNULL,
            encoding="utf-8",
            errors="replace",
            **options,
        )

    def run(self, program, *args, expect=None):
        code, text = self._finish(program, args)
        assert expect in (None, code), text
        # A stack of the tool's own is never an answer.
        assert not re.search(
            r'File ".*/(mkdocs|proofpages/(?!networks|scenes))[\w/]*\.py"', text
        ), text
        return Result(code, text)

    def _finish(self, program, args):
        path, env = self.path_of(program), environment(**self.env)
        if launcher.can_launch(path, self.root, env):
            return launcher.launch([path, *args], self.root, env, timeout=900)
        with self.start(program, *args) as process:
            try:
                text = process.communicate(timeout=900)[0]
            finally:
                process.kill()
        return process.returncode, text

    def build(self, *args, expect=0):
        return self.run("mkdocs", "build", "--strict", *args, expect=expect)

    def check(self, *args, expect=0):
        return self.run("proofpages", "check", *args, expect=expect)

    def accept(self, *args, expect=0):
        return self.run("proofpages", "accept", *args, expect=expect)

    def page(self, name):
        return self.read(f"site/blog/{name}/index.html")

    def article(self, name):
        return re.search(r"(?s)<article.*</article>", self.page(name))[0]

    def printed(self, name):
        """The text outputs of a post."""
        return [
            unescape(re.sub("<[^>]*>", "", x))
            for x in re.findall(r"(?s)<samp>(.*?)</samp>", self.page(name))
        ]

    def files(self, folder):
        paths = (path for path in (self.root / folder).rglob("*") if path.is_file())
        return {path.relative_to(self.root).as_posix(): path.read_bytes() for path in paths}
