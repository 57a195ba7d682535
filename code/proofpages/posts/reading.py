"""A file of any of the three types becomes a `Post`."""

import mimetypes
import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

from proofpages.disk import digest, read_text
from proofpages.findings import Fault, Finding, Place
from proofpages.posts import schema
from proofpages.posts.cells import SNIPPET, make_cell, snippet_targets
from proofpages.posts.claims import settle_claims
from proofpages.posts.dialect import Dialect
from proofpages.posts.divs import nest
from proofpages.posts.file_types import form_of
from proofpages.posts.frontmatter import FrontMatter, split_front_matter
from proofpages.posts.listings import is_project_code, read_snippet
from proofpages.posts.metadata import layers_of, merge_into
from proofpages.posts.model import Callout, Cell, Container, Div, Fence, Listing, Part, walk
from proofpages.posts.notebooks import Chunk, read_ipynb, read_percent
from proofpages.posts.options import Options, unused_options, with_tags, with_values
from proofpages.posts.other_files import OtherFiles
from proofpages.posts.post import Post, Unreadable
from proofpages.posts.prose import faults_in, read_blocks
from proofpages.posts.quarto_keys import cell_defaults, settle, translate, unused_keys
from proofpages.posts.shortcodes import expanded
from proofpages.posts.titles import take_title
from proofpages.project import Project

LARGEST_FILE = 200_000_000
_ASKS_FOR_US = re.compile(
    r"(?im)[`~] *\{ *(python|source)\b|^(jupyter|macros|bibliography):"
    r"|\{(?:[^{}\n]{0,200}[ :])?claim=|(?<![`{])\{\{< *(include|video|var|meta) "
    r"|^(title|subtitle|description):.*\]\{\.quoted\}"
    r"|^:::+ *(\{|(callout|panel|column)-)"
)
_CONFLICT = re.compile(r"(?m)^<{7} .*\n(?=(?s:.*?)^>{7} )")


def asset_uri(content: bytes, mime: str) -> str:
    """Where a picture or other output is published, from the docs folder."""
    # The system's own table lacks some, and on Debian it calls a script `.es`.
    suffix = {"audio/wav": ".wav", "image/webp": ".webp", "text/javascript": ".js"}.get(mime)
    return f"assets/outputs/{digest(content)}{suffix or mimetypes.guess_extension(mime) or '.bin'}"


def relative(uri: str, page_uri: str) -> str:
    """A link to `uri` as the page at `page_uri` would write it."""
    return quote(posixpath.relpath("/" + uri, "/" + posixpath.dirname(page_uri)))


def read_post(
    project: Project, path: Path, text: str | None = None, mistakes: list[Finding] | None = None
) -> Post:
    """Returns the post at `path`. `text` stands in for the file, for one that a plugin made.

    Given a list of `mistakes`, it adds those in cells' options there and reads on without them.
    """
    name, uri = project.name(path), path.relative_to(project.docs).as_posix()
    if text is None and path.stat().st_size > LARGEST_FILE:
        remedy = "Clear its saved outputs: they are not used."
        raise Fault.at(Place(name), f"this file is over {LARGEST_FILE // 10**6} MB", remedy)
    if text is None:
        text = read_text(path, name)
    form = form_of(path)
    chunks, metadata = _chunks(text, name, form)
    in_blog = any(path.is_relative_to(folder) for folder in project.posts)
    ordinary = not in_blog and form == ".md" and not _ASKS_FOR_US.search(text)
    front = FrontMatter(Place(name))
    if chunks and chunks[0].kind != "code":
        found, body, below = split_front_matter(chunks[0].source, chunks[0].place)
        if not (ordinary and found.findings):  # MkDocs puts up with anything there.
            front, chunks[0].source, chunks[0].place = found, body, below
    kinds = {schema.ANY: True, schema.RENDERED: not ordinary, schema.POST: in_blog}
    post = Post(path, name, uri, text, front, [], in_blog, ordinary=ordinary)
    post.chunks = [(chunk.source, chunk.place) for chunk in chunks]
    files = OtherFiles(project, path)
    try:
        options = _read_settings(post, files, [kind for kind, holds in kinds.items() if holds])
        post.kernel, language = _kernel(front.values.get("jupyter"), metadata)
        dialect = Dialect(
            options,
            jupyter_lists=in_blog or form != ".md",
            maths=project.typesets,
            any_language=bool(post.kernel) and not post.kernel.startswith("python"),
            pandoc=form == ".qmd",
            meta=front.values,
            files=None if ordinary else files,
            mistakes=mistakes,
        )
        _read_body(post, chunks, language, project, dialect)
    except Fault as fault:
        front.findings += fault.findings
    post.other_files = files.fingerprints
    guarded = ["freeze", "depends", "execute"] if post.all(Cell) else []
    front.findings += schema.slips(front, *guarded, *["draft"] * in_blog)
    if front.findings:
        unreadable = Unreadable(*sorted(front.findings, key=lambda finding: finding.place))
        unreadable.post = post
        raise unreadable
    return post


def _read_settings(post: Post, files: OtherFiles, kinds: list[str]) -> Options | None:
    """Checks and merges all of the post's front matter. Returns the options for its cells."""
    front = post.front
    if post.ordinary:
        front.findings += schema.check(front, kinds)
        return None
    layers, defaults = layers_of(front, files), []
    post.undated = True
    for layer in layers:
        post.follows_clock |= translate(layer, post.path, in_blog=post.in_blog)
        if layer.values.get("date") or layer.findings:  # A slip in the YAML may hide it.
            post.undated = False
        post.notices += unused_keys(layer)
        layer.findings += schema.check(layer, kinds)
        defaults.append(cell_defaults(layer))
    if len(layers) > 1:
        merge_into(front, layers)
    settle(front)
    options = Options(timeout=86_400) if post.frozen else Options()
    for layer, values in zip(layers, defaults, strict=True):
        options = with_values(options, values, layer.text, layer.place)
        post.notices += unused_options(values, layer.text, layer.place)
    return options


def _read_body(
    post: Post, chunks: list[Chunk], language: str, project: Project, dialect: Dialect
) -> None:
    blocks = _from_front_matter(post, dialect)
    blocks += [block for chunk in chunks for block in _read_chunk(chunk, post, language, dialect)]
    post.pieces = nest(blocks, dialect)
    for name, text in dialect.files.texts.items() if dialect.files else ():
        post.text += f"\n{text}"
        post.chunks.append((text, Place(name)))
    if "8<" in post.text:
        post.pieces = _with_listings(post.pieces, project)
    if not post.ordinary:
        parts = walk(post.pieces)
        post.front.findings += faults_in(parts)
        post.notices += [notice for part in parts for notice in part.notices]
    if post.in_blog:
        take_title(post)
        _check_snippets(post, project)
    if not post.ordinary:
        settle_claims(post, language)
    for cell in post.cells:
        if cell.language != post.language:
            raise Fault.at(
                cell.place,
                f"a {{{cell.language}}} cell in a post whose kernel runs {post.language}",
                "A post has one kernel. Use a cell magic such as %%bash, or split the post.",
            )


def _from_front_matter(post: Post, dialect: Dialect) -> list[Part]:
    """Fills in the shortcodes of the title and the like. Returns the abstract's block, if any."""
    front = post.front
    for key in ("title", "subtitle", "description"):
        if isinstance(front.values.get(key), str):
            text, faults = expanded(front.values[key], front.at(key), dialect, is_code=True)
            front.set(key, text)
            front.findings += faults
    if not (post.in_blog and front.values.get("abstract")):
        return []
    place = front.at("abstract")
    inner = nest(read_blocks(str(front.values["abstract"]), place, dialect), dialect)
    abstract = Callout(place, inner=inner)
    abstract.kind = "abstract"
    return [abstract]


def _chunks(text: str, name: str, suffix: str) -> tuple[list[Chunk], dict[str, Any]]:
    # A Markdown page may be about merge conflicts; its cells then fail by themselves.
    if suffix in (".md", ".qmd"):
        return [Chunk("markdown", text, Place(name))], {}
    if conflict := _CONFLICT.search(text):
        place = Place(name, text.count("\n", 0, conflict.start()) + 1)
        remedy = "Resolve the conflict, or keep one side: git checkout --ours (or --theirs) FILE"
        raise Fault.at(place, "this notebook holds merge conflict markers", remedy)
    chunks, metadata = (read_ipynb if suffix == ".ipynb" else read_percent)(text, name)
    # Colab puts its badge above everything, front matter too.
    return [c for c in chunks if c.metadata.get("id") != "view-in-github"], metadata


def _kernel(named: Any, metadata: dict[str, Any]) -> tuple[str, str]:
    """The kernel's name, if one is asked for, and a notebook's language."""
    spec = (named if isinstance(named, dict) else metadata).get("kernelspec") or {}
    spec = spec if isinstance(spec, dict) else {"name": str(spec)}
    info = metadata.get("language_info")
    language = spec.get("language") or (isinstance(info, dict) and info.get("name"))
    name = named if isinstance(named, str) else spec.get("name", "")
    return str(name or ""), str(language or "python").lower()


def _read_chunk(chunk: Chunk, post: Post, language: str, dialect: Dialect) -> list[Part]:
    tags = chunk.metadata.get("tags") or []
    if chunk.kind == "code":
        options = with_tags(dialect.options or Options(), tags)
        if chunk.metadata.get("cellView") == "form":  # Colab's hidden code
            options = replace(options, code_fold=True)
        tagged = replace(dialect, options=options)
        cell = make_cell(chunk.source, chunk.place, chunk.place, language, tagged)
        return [cell] if cell.code else []
    raw_type = chunk.metadata.get("raw_mimetype") or chunk.metadata.get("format") or "markdown"
    removed = not with_tags(Options(), tags).include
    if removed or (chunk.kind == "raw" and not re.search("markdown|html", str(raw_type))):
        return []

    source = chunk.source
    for name in sorted(chunk.attachments, key=len, reverse=True):
        spellings = "|".join(map(re.escape, {name, quote(name), name.replace(" ", "%20")}))
        content, mime = chunk.attachments[name]
        uri = asset_uri(content, mime)
        source, uses = re.subn(f"attachment:(?:{spellings})", relative(uri, post.uri), source)
        if uses:
            post.attachments[uri] = content
    if post.form == ".ipynb" and (lost := re.search(r"""(?:\]\(|src=["'])attachment:""", source)):
        place = chunk.place.down(source.count("\n", 0, lost.start()))
        raise Fault.at(place, "this cell does not hold the picture it shows", "Paste it in again.")
    return read_blocks(source, chunk.place, dialect)


def _with_listings(blocks: Sequence[Part], project: Project) -> list[Part]:
    for block in blocks:
        if isinstance(block, Container | Div):
            block.inner = _with_listings(block.inner, project)
    return [new for block in blocks for new in _as_listings(block, project)]


def _as_listings(piece: Part, project: Project) -> Sequence[Part]:
    """A fence that only includes project code is a listing of it."""
    if not isinstance(piece, Fence) or piece.unchecked or "8<" not in piece.code:
        return [piece]
    targets = snippet_targets(piece.code)
    rest = [x for x in piece.code.splitlines() if x.strip() and "8<" not in x]
    if not targets or any(line.strip() not in targets for line in rest):
        return [piece]
    if not all(is_project_code(project, target) for target in targets):
        return [piece]
    # The fence stays with it, so that its title, line numbers and marked lines are kept.
    listings = [Listing(piece.place.down(1), target, True, piece.markdown) for target in targets]
    for listing in listings:
        listing.indent = piece.indent
    return listings


def _check_snippets(post: Post, project: Project) -> None:
    """PyMdown would leave a missing snippet out without a word."""
    for source, place in post.chunks if project.expands_snippets and "8<" in post.text else ():
        for match in SNIPPET.finditer(source):
            for target in snippet_targets(match[0]):
                if "://" not in target:
                    read_snippet(project, target, place.down(source.count("\n", 0, match.start())))
