"""`resources:`, the files that a post publishes although no page links to them."""

import glob
import os
from collections.abc import Callable
from fnmatch import fnmatchcase
from pathlib import Path

from proofpages.findings import Finding
from proofpages.posts.frontmatter import listed
from proofpages.posts.post import Post

_LITTER = ("*~", "#*#", "*.bak", "*.orig", "*.swp", "*.pyc")


def resource_files(post: Post) -> list[Path]:
    """Returns the files under the docs folder that the post lists, as they are on disk now."""
    wanted: set[Path] = set()
    left_out: set[Path] = set()
    for pattern in _patterns(post):
        if pattern.startswith("!"):
            left_out.update(_matches(post, pattern[1:]))
        else:
            wanted.update(_matches(post, pattern))
    return sorted(wanted - left_out)


def is_litter(path: Path) -> bool:
    """Whether an editor or Python left this file behind. A glob or a folder never means it."""
    return any(fnmatchcase(path.name, pattern) for pattern in _LITTER)


def unmatched_resources(
    post: Post, can_publish: Callable[[Path], bool] = Path.is_file
) -> list[Finding]:
    """Returns a finding for each entry that matches no file. Ask after the cells have run."""
    findings = []
    for pattern in _patterns(post):
        if pattern.startswith("!"):
            continue
        matches = _matches(post, pattern)
        if any(map(can_publish, matches)):
            continue
        if matches:
            problem = f"the resource `{pattern}` matches only files that the site leaves out"
            remedy = "Pages' sources, hidden files and those in exclude_docs are never copied."
        elif _start(post, pattern).is_relative_to(_docs(post)):
            problem = f"the resource `{pattern}` matches no file"
            remedy = "Give a file, folder or glob, from the post's own folder."
        else:
            problem = f"the resource `{pattern}` lies outside the docs folder"
            remedy = "Move it beside the post."
        findings.append(Finding(post.front.at("resources"), problem, remedy))
    return findings


def _patterns(post: Post) -> list[str]:
    # Other tools keep lists of links under the same key.
    names = [
        entry.strip() for entry in listed(post.meta.get("resources")) if isinstance(entry, str)
    ]
    return [name for name in names if name and "://" not in name]


def _docs(post: Post) -> Path:
    return post.path.parents[post.uri.count("/")]


def _base(post: Post, pattern: str) -> Path:
    """As in Quarto, a leading slash means the top of the site."""
    return _docs(post) if pattern.startswith("/") else post.path.parent


def _start(post: Post, pattern: str) -> Path:
    return Path(os.path.normpath(_base(post, pattern) / pattern.lstrip("/")))


def _matches(post: Post, pattern: str) -> list[Path]:
    named, docs = _start(post, pattern), _docs(post)
    if not named.is_relative_to(docs):
        return []
    # A name such as `run[1].csv` is a file before it is a glob.
    if os.path.isfile(named):
        return [named]
    found = [named]
    if not os.path.isdir(named):
        found = _glob(_base(post, pattern), pattern.lstrip("/"))
    inside = [path for path in found if path.is_relative_to(docs)]
    for folder in filter(Path.is_dir, list(inside)):
        inside += _glob(folder, "**")
    return [path for path in inside if path.is_file() and not is_litter(path)]


def _glob(folder: Path, pattern: str) -> list[Path]:
    names = glob.glob(pattern, root_dir=folder, recursive=True)
    return [Path(os.path.normpath(folder / name)) for name in names]
