"""Every page and file has an address of its own."""

import posixpath
import unicodedata
from collections import defaultdict

from proofpages.findings import Finding, Place
from proofpages.posts.post import Post
from proofpages.project import Project
from proofpages.site import host
from proofpages.site.config import settings_of
from proofpages.site.host import File, Files, MkDocsConfig, View
from proofpages.site.sources import is_in_docs

_MOST_NAMED = 3


def folded(path: str) -> str:
    """Returns a path in the site as macOS and Windows compare it: without regard to case."""
    return unicodedata.normalize("NFC", posixpath.normpath(path)).casefold()


def new_file(uri: str, config: MkDocsConfig, taken: dict[str, File]) -> File:
    """Returns a file that a cell has just saved, at the address that later builds will give it."""
    file = _unmoved(uri, config)
    moves = file.is_media_file() and settings_of(config).move_files
    for plugin in host.blogs(config) if moves else ():
        top = posixpath.normpath(plugin.config.blog_dir)
        posts = posixpath.normpath(plugin.config.post_dir.format(blog=top))
        moved = posixpath.normpath(uri.replace(posts, top))
        if uri.startswith(posts) and moved not in taken:
            file.dest_uri = moved
    return file


def separate_files(files: Files, config: MkDocsConfig) -> None:
    """Material moves posts' files up a folder. One that would land on another file stays put."""
    moved, taken = [], set()
    for file in files:
        if file.is_media_file() and is_in_docs(file, config) and file.dest_uri != file.src_uri:
            moved.append(file)
        else:
            taken.add(folded(file.dest_uri))
    moves = settings_of(config).move_files
    for file in moved:
        if not moves or folded(file.dest_uri) in taken:
            home = _unmoved(file.src_uri, config)
            file.dest_uri, file.url = home.dest_uri, home.url
            file.abs_dest_path = home.abs_dest_path


def _unmoved(uri: str, config: MkDocsConfig) -> File:
    return File(uri, config.docs_dir, config.site_dir, config.use_directory_urls)


def shared_addresses(
    files: Files, posts: dict[str, Post], config: MkDocsConfig, project: Project
) -> list[tuple[str, Finding]]:
    """Returns each page that shares its address, as its path from docs and a finding."""
    by_address = defaultdict(list)
    for file in files:
        if file.inclusion.is_included() and _is_page(file, config, project):
            by_address[folded(file.dest_uri)].append(file)
    findings = []
    for rivals in by_address.values():
        # A generated list has no file to mend, so it is named in its rival's finding.
        blamed = [file for file in rivals if not file.generated_by] or rivals[:1]
        for file in blamed if len(rivals) > 1 else ():
            uri = file.src_uri
            findings.append((uri, _finding(file, rivals, posts.get(uri), project)))
    return findings


def _is_page(file: File, config: MkDocsConfig, project: Project) -> bool:
    if file.is_documentation_page():
        return True
    if not is_in_docs(file, config) or not file.src_uri.lower().endswith(".html"):
        return False
    # Beside a post, it is published only where it replaces nothing.
    return not any(map((project.docs / file.src_uri).is_relative_to, project.posts))


def _finding(file: File, rivals: list[File], post: Post | None, project: Project) -> Finding:
    others = [other for other in rivals[: _MOST_NAMED + 1] if other is not file][:_MOST_NAMED]
    names = ", ".join(_name(other, project) for other in others)
    if more := len(rivals) - 1 - len(others):
        names += f" and {more} more"
    address = "/" + posixpath.normpath(file.dest_uri).removesuffix("index.html")
    subject = _name(file, project) if file.generated_by else "this page"
    problem = f"{subject} has the same address as {names}: {address}"
    detail = ""
    if any(other.url != file.url for other in others):
        detail = "Addresses that differ only by case are one file on macOS and Windows."
    place = Place(project.name(project.docs / file.src_uri))
    remedy = "Rename one of them, or list it under exclude_docs."
    if post and post.in_blog:
        place = post.front.at("slug") if "slug" in post.meta else place
        remedy = (
            "Change what `post_url_format` makes the address from: "
            "for {file}, the name of the file or folder; for {slug}, the post's `slug:`."
        )
    return Finding(place, problem, remedy, detail)


def _name(file: File, project: Project) -> str:
    if not file.generated_by:
        return project.name(project.docs / file.src_uri)
    if isinstance(file.page, View):
        first = file.page.pages[0] if file.page.pages else file.page
        return f"the list of posts `{getattr(first, 'name', None) or file.src_uri}`"
    return f"{file.src_uri}, which {file.generated_by} makes"
