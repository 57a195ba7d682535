"""A file of any of the three types becomes a `Post`."""

import base64
import mimetypes
import posixpath
import re
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from proofpages.disk import digest, read_text
from proofpages.findings import Fault, Place
from proofpages.posts.cells import SNIPPET, Dialect, make_cell, snippet_targets
from proofpages.posts.frontmatter import FrontMatter, split_front_matter
from proofpages.posts.listings import is_project_code, read_snippet
from proofpages.posts.model import Cell, Fence, Formula, Heading, Listing, Piece, Post
from proofpages.posts.notebooks import Chunk, read_ipynb, read_percent
from proofpages.posts.options import Options, with_tags, with_values
from proofpages.posts.prose import read_prose
from proofpages.project import Project

LARGEST_FILE = 200_000_000
_CONFLICT = re.compile(r"(?m)^<{7} .*\n(?=(?s:.*?)^>{7} )")


def asset_uri(content: bytes, mime: str) -> str:
    """Where a picture or other output is published, from the docs folder."""
    suffix = {"audio/wav": ".wav", "image/webp": ".webp"}.get(mime)
    return f"assets/outputs/{digest(content)}{suffix or mimetypes.guess_extension(mime) or '.bin'}"


def relative(uri: str, page_uri: str) -> str:
    """A link to `uri` as the page at `page_uri` would write it."""
    return quote(posixpath.relpath("/" + uri, "/" + posixpath.dirname(page_uri)))


def plain_words(pieces: list[Piece]) -> str:
    """A heading or caption without its markup."""
    text = "".join(p if isinstance(p, str) else getattr(p, "tex", "") for p in pieces)
    text = re.sub(r"!?\[([^\]]*)\]\([^)]*\)|</?[a-z][^<>]*></a>", lambda m: m[1] or "", text)
    return re.sub(r"\*\*|`|(?<!\w)\*(?=\S)|(?<=\S)\*(?!\w)", "", text).strip()


def read_post(project: Project, path: Path) -> Post:
    name, uri = project.name(path), path.relative_to(project.docs).as_posix()
    if path.stat().st_size > LARGEST_FILE:
        remedy = "Clear its saved outputs: they are not used."
        raise Fault.at(Place(name), f"this file is over {LARGEST_FILE // 10**6} MB", remedy)
    text = read_text(path, name)
    chunks, metadata = _chunks(text, name, path.suffix)
    front = FrontMatter(Place(name))
    if chunks and chunks[0].kind != "code":
        front, chunks[0].source, chunks[0].place = split_front_matter(
            chunks[0].source, chunks[0].place
        )
    in_blog = any(path.is_relative_to(folder) for folder in project.posts)
    kernel, language = _kernel(front.values.get("jupyter"), metadata)
    post = Post(path, name, uri, text, front, [], in_blog, kernel)
    post.chunks = [(chunk.source, chunk.place) for chunk in chunks]
    defaults = Options(timeout=86_400) if post.frozen else Options()
    dialect = Dialect(
        with_values(defaults, front.values.get("execute") or {}, front.text, front.place),
        jupyter_lists=in_blog or path.suffix != ".md",
        maths=project.typesets,
        any_language=bool(kernel) and not kernel.startswith("python"),
    )
    for chunk in chunks:
        pieces = _read_chunk(chunk, post, language, dialect)
        post.pieces += [new for piece in pieces for new in _with_snippets(piece, project)]
    if in_blog:
        _take_title(post)
        front.tidy_date()
        _check_snippets(post, project)
    _check_cells(post)
    return post


def _chunks(text: str, name: str, suffix: str) -> tuple[list[Chunk], dict[str, Any]]:
    # A Markdown page may be about merge conflicts; its cells then fail by themselves.
    if suffix in (".md", ".qmd"):
        return [Chunk("markdown", text, Place(name))], {}
    if conflict := _CONFLICT.search(text):
        place = Place(name, text.count("\n", 0, conflict.start()) + 1)
        remedy = "Resolve the conflict, or keep one side: git checkout --ours (or --theirs) FILE"
        raise Fault.at(place, "this notebook holds merge conflict markers", remedy)
    return (read_ipynb if suffix == ".ipynb" else read_percent)(text, name)


def _kernel(named: Any, metadata: dict[str, Any]) -> tuple[str, str]:
    """The kernel's name, if one is asked for, and a notebook's language."""
    spec = (named if isinstance(named, dict) else metadata).get("kernelspec") or {}
    language = spec.get("language") or (metadata.get("language_info") or {}).get("name")
    name = named if isinstance(named, str) else spec.get("name", "")
    return name, str(language or "python").lower()


def _read_chunk(chunk: Chunk, post: Post, language: str, dialect: Dialect) -> list[Piece]:
    assert dialect.options
    tags = chunk.metadata.get("tags") or []
    options = with_tags(dialect.options, tags)
    if chunk.kind == "code":
        if chunk.metadata.get("cellView") == "form":  # Colab's hidden code
            options = replace(options, code_fold=True)
        tagged = replace(dialect, options=options)
        cell = make_cell(chunk.source, chunk.place, chunk.place, language, tagged)
        return [cell, "\n\n"] if cell.code else []
    raw_type = chunk.metadata.get("raw_mimetype") or chunk.metadata.get("format") or "markdown"
    removed = not with_tags(Options(), tags).include
    if removed or (chunk.kind == "raw" and not re.search("markdown|html", raw_type)):
        return []

    def attach(match: re.Match[str]) -> str:
        for mime, data in chunk.attachments.get(unquote(match[1]), {}).items():
            encoded = "".join(data)
            content = encoded.encode() if encoded.startswith("<") else base64.b64decode(encoded)
            post.attachments[uri := asset_uri(content, mime)] = content
            return relative(uri, post.uri)
        return match[0]

    source = chunk.source
    if chunk.attachments:
        source = re.sub(r"attachment:([^\n\"'()<>]+?\.\w+|[\w-]+)(?=[\s\"')>])", attach, source)
    return [*read_prose(source, chunk.place, dialect), "\n"]


def _with_snippets(piece: Piece, project: Project) -> list[Piece]:
    """A fence that only includes project code is a listing of it."""
    if not isinstance(piece, Fence) or piece.unchecked or "8<" not in piece.code:
        return [piece]
    targets = snippet_targets(piece.code)
    rest = [x for x in piece.code.splitlines() if x.strip() and "8<" not in x]
    if not targets or any(line.strip() not in targets for line in rest):
        return [piece]
    if not all(is_project_code(project, target) for target in targets):
        return [piece]
    return [Listing(piece.place.down(1), target, True, lead=piece.lead) for target in targets]


def _take_title(post: Post) -> None:
    """The page's header shows the title, so a heading that gives it leaves the text."""
    heading = next((piece for piece in post.pieces if isinstance(piece, Heading)), None)
    title = post.meta.get("title")
    if heading and all(isinstance(p, str | Formula) for p in heading.inner):
        words = plain_words(heading.inner)
        at = post.pieces.index(heading)
        leads = not any(isinstance(p, str) and p.strip() for p in post.pieces[:at])
        takes = not title and (leads or heading.level == 1 or post.path.suffix != ".md")
        if takes:
            title = words
        if words == title and (heading.level == 1 or (takes and leads)):
            del post.pieces[at]
    fallback = re.sub("[-_]", " ", post.path.stem)
    post.front.set("title", title or fallback[:1].upper() + fallback[1:])


def _check_snippets(post: Post, project: Project) -> None:
    """PyMdown would leave a missing snippet out without a word."""
    for source, place in post.chunks if project.expands_snippets and "8<" in post.text else ():
        for match in SNIPPET.finditer(source):
            for target in snippet_targets(match[0]):
                if "://" not in target:
                    read_snippet(project, target, place.down(source.count("\n", 0, match.start())))


def _check_cells(post: Post) -> None:
    if post.all(Cell):
        post.front.refuse_slips()
    for cell in post.cells:
        if cell.language != post.language:
            raise Fault.at(
                cell.place,
                f"a {{{cell.language}}} cell in a post whose kernel runs {post.language}",
                "A post has one kernel. Use a cell magic such as %%bash, or split the post.",
            )
