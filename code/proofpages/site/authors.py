"""Mistakes about authors, which Material reports without a line, or with a stack."""

import os
from pathlib import Path
from typing import Any

from proofpages.disk import read_text
from proofpages.findings import Fault, Finding, Place
from proofpages.posts import schema
from proofpages.posts.frontmatter import line_of, load_yaml
from proofpages.posts.post import Post
from proofpages.project import Project
from proofpages.site import host
from proofpages.site.host import MkDocsConfig

_REQUIRED = ("name", "description", "avatar")


def _file(plugin: Any, project: Project) -> Path:
    path = plugin.config.authors_file.format(blog=plugin.config.blog_dir)
    return Path(os.path.normpath(project.docs / path))


def check_authors_files(config: MkDocsConfig, project: Project) -> None:
    for plugin in host.blogs(config):
        if not (path := _file(plugin, project)).is_file() or not plugin.config.authors:
            continue
        text = read_text(path, name := project.name(path))
        authors = load_yaml(text, Place(name), "authors").get("authors")
        for key, author in authors.items() if isinstance(authors, dict) else ():
            given = author if isinstance(author, dict) else {}
            if missing := [field for field in _REQUIRED if given.get(field) is None]:
                raise Fault.at(
                    Place(name).down(line_of(text, str(key))),
                    f"the author `{key}` has no {' or '.join(missing)}",
                    'Give each author a name, a description and an avatar ("" shows initials).',
                )


def unknown_authors(post: Post, config: MkDocsConfig, project: Project) -> list[Finding]:
    for plugin, folder in zip(host.blogs(config), project.posts, strict=True):
        if plugin.config.authors and post.name.startswith(f"{project.name(folder)}/"):
            file = project.name(_file(plugin, project))
            return list(schema.unknown_authors(post.front, plugin.authors, file))
    return []
