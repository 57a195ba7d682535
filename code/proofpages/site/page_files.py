"""Makes MkDocs see notebooks as pages, and nothing at all of a draft."""

import os
import posixpath
from pathlib import Path
from typing import Any

import yaml

from proofpages.disk import write_atomically
from proofpages.posts.file_types import needs_us, post_name
from proofpages.posts.post import Post
from proofpages.project import Project
from proofpages.site import host
from proofpages.site.host import File, Files, InclusionLevel, MkDocsConfig
from proofpages.site.sources import Sources, is_in_docs, is_ours

_BLANK_INDEX = b"# Blog\n\n"


class PageFile(File):
    """Keeps the true `src_uri`, so that links to a notebook and its edit link just work."""

    def is_documentation_page(self) -> bool:
        return True


def stand_in_path(project: Project, uri: str) -> Path:
    return project.cache / "stand-ins" / uri


def place(files: Files, sources: Sources, config: MkDocsConfig, project: Project) -> list[Path]:
    """Returns the stand-ins that it wrote."""
    stand_ins = []
    for file in list(files):
        post = sources.posts.get(file.src_uri)
        foreign = needs_us(file.src_uri) and is_in_docs(file, config)
        if foreign and is_ours(file.src_uri, project):
            # mkdocs-jupyter may have made it a page, even if it is only a helper module.
            kind = PageFile if post else File
            files.remove(file)
            where = (file.src_uri, config.docs_dir, config.site_dir, config.use_directory_urls)
            files.append(file := kind(*where, inclusion=file.inclusion))
        if post and post.in_blog:
            # Material makes the address from this, and would give every `index` the same.
            file.name = post_name(post.path)
        in_memory = file.abs_src_path is None
        if post and (foreign or post.front.tidied or (in_memory and post.in_blog)):
            # Material and MkDocs read front matter from disk. The text they get from us.
            stand_ins.append(stand_in := stand_in_path(project, f"{post.uri}.md"))
            write_atomically(stand_in, front_matter(post).encode())
            file.abs_src_path = str(stand_in)
    return stand_ins


def mark_for_dirty(files: Files, sources: Sources, project: Project) -> None:
    """Have `--dirty` write each page that depends on more than its own file."""
    for uri, post in sources.posts.items():
        if uri in files.src_uris and _depends_on_more(post, project):
            files.src_uris[uri].is_modified = lambda: True  # type: ignore[method-assign]


def _depends_on_more(post: Post, project: Project) -> bool:
    """Whether `--dirty`, which goes by the time of one file, would miss a change to this page."""
    has_stand_in = needs_us(post.uri) or post.front.tidied
    # One that is left from the last build shows that a folder's settings have gone since.
    has_stand_in = has_stand_in or stand_in_path(project, f"{post.uri}.md").exists()
    if any(post.other_files.values()):
        return True
    return post.needs_record or has_stand_in or "resources" in post.meta or "aliases" in post.meta


def take_out(files: Files, uris: set[str], config: MkDocsConfig, project: Project) -> list[File]:
    """Returns these pages, removed, or Material would publish one as the head of a list."""
    taken = [file for file in files if file.src_uri in uris]
    indexes = {posixpath.normpath(f"{b.config.blog_dir}/index.md") for b in host.blogs(config)}
    for file in taken:
        files.remove(file)
        file.inclusion = InclusionLevel.EXCLUDED
        if file.src_uri in indexes:
            write_atomically(blank := project.cache / "blog.md", _BLANK_INDEX)
            files.append(File.generated(config, file.src_uri, abs_src_path=str(blank)))
    return taken


def add_blog_index(files: Files, config: MkDocsConfig, blog_dir: str) -> None:
    """Material would write this page itself, and crash if another build got there first."""
    uri = posixpath.normpath(f"{blog_dir}/index.md")
    if not files.get_file_from_path(uri):
        if not (path := Path(config.docs_dir, uri)).exists():
            write_atomically(path, _BLANK_INDEX)
        files.append(File(uri, config.docs_dir, config.site_dir, config.use_directory_urls))


def front_matter(post: Post) -> str:
    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    return f"---\n{yaml.dump(post.meta, Dumper=dumper, allow_unicode=True)}---\n"


class StandIns(host.BasePlugin):
    """Shows other plugins a post's own file. They look for it in git, and in the docs folder."""

    # Once the blog plugin has read the posts, and before the plugin for translations (-100).
    @host.event_priority(-80)
    def _note(self, files: Files, /, *, config: Any) -> None:
        self.paths: dict[str, tuple[str, str | None]] = {}
        for file in files:
            own = os.path.normpath(os.path.join(config.docs_dir, file.src_uri))
            if file.src_dir == config.docs_dir and file.abs_src_path != own:
                self.paths[file.src_uri] = own, file.abs_src_path
                file.abs_src_path = own

    # That plugin makes each file anew, and would publish a notebook's source as its page.
    @host.event_priority(-110)
    def _keep_as_pages(self, files: Files, /, *, config: Any) -> None:
        for uri in self.paths.keys() & files.src_uris.keys():
            files.src_uris[uri].is_documentation_page = lambda: True  # type: ignore[method-assign]

    # mkdocs-redirects listed the pages before any notebook had become one.
    @host.event_priority(-100)
    def on_nav(self, nav: Any, /, *, config: Any, files: Files) -> None:
        if host.REDIRECTS in config.plugins:
            config.plugins[host.REDIRECTS].on_files(files, config=config)

    @host.event_priority(300)
    def _own(self, value: Any, /, *, page: host.Page, **_: Any) -> None:
        if page.file.src_uri in self.paths:
            page.file.abs_src_path = self.paths[page.file.src_uri][0]

    @host.event_priority(-300)
    def _stand_in(self, value: Any, /, *, page: host.Page, **_: Any) -> None:
        if page.file.src_uri in self.paths:
            page.file.abs_src_path = self.paths[page.file.src_uri][1]

    @host.event_priority(300)
    def on_pre_page(self, page: host.Page, /, **_: Any) -> None:
        self._stand_in(None, page=page)

    on_files = host.CombinedEvent(_note, _keep_as_pages)
    # MkDocs and mkdocs-jupyter open the file before, between and after these two events.
    on_page_markdown = on_page_content = host.CombinedEvent(_own, _stand_in)
