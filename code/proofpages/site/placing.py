"""Makes MkDocs see notebooks as pages, and nothing at all of a draft."""

import posixpath
from pathlib import Path
from urllib.parse import quote

import yaml
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files, InclusionLevel

from proofpages.disk import write_atomically
from proofpages.posts.model import Post
from proofpages.project import Project
from proofpages.site.sources import NOT_MARKDOWN, Sources, is_in_docs, is_ours


class PageFile(File):
    """Keeps the true `src_uri`, so that links to a notebook and its edit link just work."""

    def is_documentation_page(self) -> bool:
        return True


def twin_path(project: Project, uri: str) -> Path:
    return project.cache / "twins" / uri


def place(files: Files, sources: Sources, config: MkDocsConfig, project: Project) -> list[Path]:
    """Returns the twins that it wrote."""
    twins = []
    for file in list(files):
        post = sources.posts.get(file.src_uri)
        foreign = file.src_uri.endswith(NOT_MARKDOWN) and is_in_docs(file, config)
        if foreign and is_ours(file.src_uri, project):
            # mkdocs-jupyter may have made it a page, even if it is only a helper module.
            kind = PageFile if post else File
            files.remove(file)
            where = (file.src_uri, config.docs_dir, config.site_dir, config.use_directory_urls)
            files.append(file := kind(*where, inclusion=file.inclusion))
        if post and (foreign or post.front.tidied):
            # Material and MkDocs read front matter from disk. The text they get from us.
            twins.append(twin := twin_path(project, f"{post.uri}.md"))
            write_atomically(twin, front_matter(post).encode())
            file.abs_src_path = str(twin)
    return twins


def add_blog_index(files: Files, config: MkDocsConfig, blog_dir: str) -> None:
    """Material would write this page itself, and crash if another build got there first."""
    uri = posixpath.normpath(f"{blog_dir}/index.md")
    if not files.get_file_from_path(uri):
        if not (path := Path(config.docs_dir, uri)).exists():
            write_atomically(path, b"# Blog\n\n")
        files.append(File(uri, config.docs_dir, config.site_dir, config.use_directory_urls))


def front_matter(post: Post) -> str:
    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    return f"---\n{yaml.dump(post.meta, Dumper=dumper, allow_unicode=True)}---\n"


def hide_drafts(files: Files, sources: Sources, hidden: set[str], config: MkDocsConfig) -> None:
    """Leave out the drafts in `hidden`, and the files that only they use."""
    if not hidden:
        return
    shown = [post for uri, post in sources.posts.items() if uri not in hidden]
    drafts = [sources.posts[uri] for uri in hidden]
    public_text = "\n".join(post.text for post in shown) + repr(dict(config))
    draft_text = "\n".join(post.path.read_text("utf-8", "replace") for post in drafts)
    public_folders = {str(folder) for post in shown for folder in Path(post.uri).parents}
    own = {posixpath.dirname(post.uri) or "." for post in drafts if post.in_blog} - public_folders
    own |= {post.uri.rpartition(".")[0] for post in drafts} - public_folders
    for file in files:
        uri = file.src_uri
        if uri in hidden:
            file.inclusion = InclusionLevel.EXCLUDED
        elif uri not in sources.posts and is_in_docs(file, config):
            name = posixpath.basename(uri)
            names = {name, quote(name), f"import {file.name}", f"from {file.name} "}
            in_own_folder = any(uri.startswith(f"{folder}/") for folder in own)
            used = in_own_folder or any(name in draft_text for name in names)
            if used and not any(name in public_text for name in names):
                file.inclusion = InclusionLevel.EXCLUDED
