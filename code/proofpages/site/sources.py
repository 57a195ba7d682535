"""Which of the site's files are posts, read with all their faults."""

import os
import pickle
import re
import sys
from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cache, partial
from pathlib import Path
from typing import Any

from proofpages.disk import digest, read_text
from proofpages.findings import Fault, Finding, Place
from proofpages.memo import Memo
from proofpages.posts.file_types import MARKDOWN, form_of, needs_us
from proofpages.posts.frontmatter import FrontMatter, line_of
from proofpages.posts.notebooks import is_percent_script
from proofpages.posts.options import no_effect
from proofpages.posts.other_files import fingerprint
from proofpages.posts.post import Post, Unreadable
from proofpages.posts.reading import read_post
from proofpages.posts.resources import resource_files
from proofpages.posts.schema import missing_date
from proofpages.project import Project
from proofpages.run.inputs.packages import installed
from proofpages.run.runner import Runner
from proofpages.run.store.records import record_path
from proofpages.site.drafts import Drafts, nav_without, says_draft
from proofpages.site.host import JUPYTER, File, Files, MkDocsConfig, theme_plugins
from proofpages.site.speedups.workers import in_parallel
from proofpages.site.uses import typed_links

_HAS_FRONT_MATTER = re.compile(rb'"source":\s*\[?\s*"---(?:\\r)?\\n(?:",\s*")?\w+:')
_LARGEST_KEPT = 1_000_000


@dataclass
class Sources:
    """Every page by its path from the docs folder. One that cannot be read is an empty stand-in."""

    posts: dict[str, Post] = field(default_factory=dict)
    faults: dict[str, tuple[Finding, ...]] = field(default_factory=dict)
    drafts: set[str] = field(default_factory=set)
    # Files that look like pages, but are partials, or which a cell wrote and nothing asks for.
    results: set[str] = field(default_factory=set)
    # Whatever else lies in a folder of drafts, such as data or another plugin's pages.
    with_drafts: set[str] = field(default_factory=set)
    bib_files: list[Path] = field(default_factory=list)


def is_in_docs(file: File, config: MkDocsConfig) -> bool:
    return file.src_dir == config.docs_dir and not file.generated_by


def is_ours(uri: str, project: Project) -> bool:
    """Whether notebooks and scripts here are pages. Elsewhere they are downloads."""
    folders = (*project.posts, *project.notebooks)
    return any((project.docs / uri).is_relative_to(folder) for folder in folders)


def _is_page(file: File, config: MkDocsConfig, project: Project) -> bool:
    if "/_" in f"/{file.src_uri}" and _is_ignored(file.src_uri, project):
        return False
    if file.src_uri.endswith(MARKDOWN):
        return True
    if not needs_us(file.src_uri) or not is_ours(file.src_uri, project):
        return False
    path = project.docs / file.src_uri
    if form_of(path) == ".py":
        return is_percent_script(path.read_text("utf-8-sig", "replace"))
    if JUPYTER in config.plugins or any(map(path.is_relative_to, project.posts)):
        return True
    if form_of(path) == ".qmd" and project.docs in project.notebooks:  # as in a Quarto website
        return True
    # Without that plugin, a notebook here was a mere download before the site had us.
    return file.src_uri in repr(config.nav) or bool(_HAS_FRONT_MATTER.search(path.read_bytes()))


def open_memo(project: Project, earlier: Memo | None = None) -> Memo:
    state = [installed(), sys.version, replace(project, site=project.root)]
    return Memo(project.cache / "derived", repr(state), earlier)


def _read(project: Project, path: Path, text: str | None = None) -> Post | Fault:
    try:
        return read_post(project, path, text)
    except Fault as fault:
        return fault


def _read_all(project: Project, uris: list[str], memo: Memo) -> Iterator[Post | Fault]:
    keys = {}
    for uri in uris:
        path = project.docs / uri
        content = path.read_bytes() if path.stat().st_size < _LARGEST_KEPT else None
        if content is not None:
            keys[uri] = f"post {uri} {digest(content)}"
    current = cache(lambda name: fingerprint(os.path.join(project.root, name)))
    kept: dict[str, Post] = {}
    for uri, key in keys.items():
        post = memo.shared(key)
        if post and all(current(name) == was for name, was in post.other_files.items()):
            kept[uri] = _own_copy(post)
    new = [uri for uri in keys if uri not in kept]
    jobs = [partial(_read, project, project.docs / uri) for uri in new]
    ahead = dict(zip(new, list(in_parallel(jobs)), strict=False))
    for uri in uris:
        post = kept.get(uri) or ahead.get(uri) or _read(project, project.docs / uri)
        is_new = uri in keys and uri not in kept
        # The file may have been saved again since its key was made.
        if is_new and _lasts(post) and keys[uri].endswith(fingerprint(project.docs / uri)):
            memo.put(keys[uri], post)
        yield post


def _own_copy(post: Post) -> Post:
    """A build changes a post's front matter, and never its tree."""
    post.cells  # noqa: B018  (worked out once, for all its copies)
    own = copy(post)
    own.front = pickle.loads(pickle.dumps(post.front))
    return own


def _lasts(post: Post | Fault) -> bool:
    """Whether only its own file and its `other_files` count. What a snippet is depends on more."""
    return isinstance(post, Post) and not post.follows_clock and "-8<-" not in post.text


def _is_ignored(uri: str, project: Project) -> bool:
    """As in Quarto, no file or folder whose name starts with `_` makes a post."""
    path = project.docs / uri
    if form_of(uri) == ".qmd" and path.name.startswith("_"):
        return True
    below = (path.relative_to(top).parts for top in project.posts if path.is_relative_to(top))
    return any(name.startswith("_") for names in below for name in names)


def _partials(files: list[File], posts: list[Post], project: Project) -> set[str]:
    """The `_` files of prose that are ignored or included. They are not published by themselves."""
    included = {name for post in posts for name in post.other_files}
    marked = (f.src_uri for f in files if "/_" in f"/{f.src_uri}")
    return {
        uri
        for uri in marked
        if form_of(uri) in (".md", ".qmd")
        and (_is_ignored(uri, project) or project.name(project.docs / uri) in included)
    }


def read_sources(
    files: Files, config: MkDocsConfig, project: Project, memo: Memo, runner: Runner | None = None
) -> Sources:
    """Returns the pages among `files`. A build passes its runner, which knows what cells wrote."""
    sources, drafts = Sources(), Drafts(config, project)
    records: dict[Path, Post] = {}
    own = [file for file in files if is_in_docs(file, config) and file.inclusion.is_in_serve()]
    sources.bib_files = [project.docs / f.src_uri for f in own if f.src_uri.endswith(".bib")]
    pages = {file.src_uri: file for file in own if _is_page(file, config, project)}
    read = dict(zip(pages, _read_all(project, list(pages), memo), strict=True))
    texts = {f.src_uri: f.content_string for f in files if _is_from_a_plugin(f, config, project)}
    for uri, text in texts.items():
        pages[uri] = files.src_uris[uri]
        read[uri] = _read_made(project, uri, text)
    readable = [post for post in read.values() if isinstance(post, Post)]
    written = (runner or Runner(project)).written(readable)
    written_pages = pages.keys() & uris_of(written, project)
    sources.results = _unasked_for(written_pages, readable, config, project)
    sources.results |= _partials(own, readable, project)
    for uri, post in read.items():
        if uri in sources.results:
            continue
        partly = post.post if isinstance(post, Unreadable) else post
        findings = post.findings if isinstance(post, Fault) else ()
        if isinstance(partly, Post):
            findings += tuple(_faults_in_site(partly, records, config, project))
        if isinstance(post, Fault) or findings:
            post = _stand_in(project, project.docs / uri, texts.get(uri), partly)
            sources.faults[uri] = findings
        sources.posts[uri] = post
        try:
            is_draft = drafts.includes(post)
        except Fault as fault:
            is_draft, sources.faults[uri] = False, fault.findings
        if is_draft and post.in_blog:
            post.front.set("draft", True)  # Material knows nothing of Quarto's folder settings.
        if is_draft or pages[uri].inclusion.is_excluded():
            sources.drafts.add(uri)
    others = (file.src_uri for file in own if file.src_uri not in pages)
    sources.with_drafts = set(filter(drafts.covers, others))
    return sources


def _is_from_a_plugin(file: File, config: MkDocsConfig, project: Project) -> bool:
    """Whether a plugin or hook has made this post, or has changed this page in memory."""
    if not file.src_uri.endswith(MARKDOWN) or not file.inclusion.is_in_serve():
        return False
    if is_in_docs(file, config):
        return file.abs_src_path is None
    return any(map((project.docs / file.src_uri).is_relative_to, project.posts))


def _read_made(project: Project, uri: str, text: str) -> Post | Fault:
    post = _read(project, project.docs / uri, text)
    if isinstance(post, Post) and post.needs_record and not post.path.is_file():
        problem = "a plugin or hook makes this post, so its cells and listings cannot be checked"
        return Fault.at(post.place, problem, "Save it as a file in the posts folder.")
    return post


def uris_of(paths: Iterable[Path], project: Project) -> set[str]:
    """Returns the paths of these files from the docs folder."""
    return {path.relative_to(project.docs).as_posix() for path in paths}


def _unasked_for(
    written: set[str], posts: list[Post], config: MkDocsConfig, project: Project
) -> set[str]:
    """Of the pages that cells wrote, those that no menu, link or `resources:` names."""
    unasked = {uri for uri in written if nav_without(config.nav, [uri]) == config.nav}
    for post in posts:
        if unasked and not post.draft and post.uri not in written:
            unasked -= typed_links(post) | uris_of(resource_files(post), project)
    return unasked


def _faults_in_site(
    post: Post, records: dict[Path, Post], config: MkDocsConfig, project: Project
) -> Iterator[Finding]:
    """What can be told only from the site's other files. `records` notes the owner of each."""
    try:
        shared = _shared_settings(post, config, project)
    except Fault as fault:
        yield from fault.findings
        return
    for name, text in shared.items() if post.cells else ():
        # Material merges these files in after a post has been read, too late to matter.
        for key in re.findall(r"(?m)^(execute|freeze|depends|jupyter):", text):
            remedy = "Move it to the front matter of each post."
            yield no_effect(key, Place(name).down(line_of(text, key)), remedy)
    if post.in_blog and post.undated and not any("date" in text for text in shared.values()):
        yield missing_date(post.front, post.form)
    if post.needs_record or post.in_blog:
        first = records.setdefault(record_path(project, post.uri), post)
        if first is not post:
            problem = f"this post has the same name as {first.name}"
            yield Finding(post.place, problem, "Rename one of them, or list it under exclude_docs.")


def _shared_settings(post: Post, config: MkDocsConfig, project: Project) -> dict[str, str]:
    """The text of each file that Material's meta plugin merges into this page, by its name."""
    texts = {}
    for plugin in theme_plugins(config, "meta"):
        for folder in Path(post.uri).parents:
            path = project.docs / folder / plugin.config.meta_file
            if path.is_file():
                texts[project.name(path)] = read_text(path, project.name(path))
    return texts


def _stand_in(project: Project, path: Path, text: str | None, partly: Post | Fault) -> Post:
    name, uri = project.name(path), path.relative_to(project.docs).as_posix()
    values: dict[str, Any] = {"title": path.name, "date": date.today()}
    if text is None:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(_LARGEST_KEPT)
    # A draft may be broken without holding up the site.
    if says_draft(text):
        values["draft"] = True
    front = FrontMatter(Place(name), values=values, tidied=True)
    if isinstance(partly, Post) and isinstance(partly.meta.get("authors"), list):
        # The build has yet to check them.
        front.set("authors", partly.meta["authors"])
        front.inherited["authors"] = partly.front.at("authors")
    in_blog = any(path.is_relative_to(folder) for folder in project.posts)
    return Post(path, name, uri, text, front, [], in_blog)
