import io
import json
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch
from urllib.parse import unquote, urlsplit

import pytest
import yaml
from bs4 import BeautifulSoup
from mkdocs.commands.build import build
from mkdocs.config import load_config
from mkdocs.exceptions import Abort
from PIL import Image

BLOG = {
    "blog_dir": ".",
    "post_dir": "blog/posts",
    "post_url_format": "posts/{file}",
    "authors_file": "blog/.authors.yml",
    "authors_profiles": True,
    "authors_profiles_url_format": "members/{slug}",
    "categories_url_format": "projects/{slug}",
}


@dataclass
class Site:
    folder: Path

    def page(self, address):
        name = address if address.endswith(".html") else f"{address}/index.html".lstrip("/")
        return BeautifulSoup((self.folder / name).read_text("utf-8"), "html.parser")

    def texts(self, address, selector):
        return [" ".join(each.get_text().split()) for each in self.page(address).select(selector)]

    def values(self, address, selector, attribute="href"):
        return [each[attribute] for each in self.page(address).select(selector)]

    def meta(self, address, name):
        return self.values(address, f'meta[name="{name}"], meta[property="{name}"]', "content")

    def addresses(self):
        paths = (path.relative_to(self.folder).as_posix() for path in self.folder.rglob("*.html"))
        return sorted(path.removesuffix("index.html") for path in paths)

    def broken_links(self):
        """Links that lead to no file, or that would do so under a sub-path."""
        broken = []
        for address in set(self.addresses()) - {"404.html"}:
            folder = self.folder / address.rpartition("/")[0]
            for element in self.page(address).select("[href], [src]"):
                link = urlsplit(element.get("href") or element.get("src", ""))
                lands = not link.path.startswith("/") and (folder / unquote(link.path)).exists()
                if not link.scheme and not lands:
                    broken.append((address, link.path))
        return broken


class Lab:
    """Writes a small blog and builds it, as `mkdocs build --strict` does."""

    def __init__(self, folders):
        self.folders = folders

    read = Site

    @staticmethod
    def page(text="Some words.", **front):
        lines = [f"{key}: {json.dumps(value)}" for key, value in front.items()]
        return "\n".join(["---", *lines, "---", "", text, ""])

    def post(self, title="A post", text="Some words.", day="2027-01-02", **front):
        return self.page(text, title=title, **front).replace("---\n", f"---\ndate: {day}\n", 1)

    @staticmethod
    def authors(**names):
        people = {
            key: {"name": n, "description": "Editor", "avatar": ""} for key, n in names.items()
        }
        return yaml.safe_dump({"authors": people})

    @staticmethod
    def picture():
        Image.new("RGB", (900, 500), "teal").save(png := io.BytesIO(), "png")
        return png.getvalue()

    def build(self, files, blog=None, **settings):
        root = self.folders.mktemp("blog")
        settings = {
            "site_name": "Lab",
            "site_url": "https://example.org/lab/blog/",
            "theme": {"name": "material"},
            "plugins": ["search", "tags", {"blog": BLOG | (blog or {})}, "proofpages"],
            **settings,
        }
        files = {"index.md": "# Home\n", "../mkdocs.yml": yaml.safe_dump(settings), **files}
        for name, content in files.items():
            path = (root / "docs" / name).resolve()
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        # The blog plugin makes a temporary folder, which only the end of a command removes.
        with patch("tempfile.tempdir", str(self.folders.getbasetemp())):
            config = load_config(str(root / "mkdocs.yml"), strict=True)
        build(config)
        return Site(root / "site")


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    return Lab(tmp_path_factory)


@pytest.fixture
def refusal(lab, caplog):
    """What a build that has to fail says."""

    def refused(files, **settings):
        with pytest.raises(Abort):
            lab.build(files, **settings)
        return caplog.text

    return refused
