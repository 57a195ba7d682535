"""Files that a post's cells save and a page then uses: results like any output."""

import base64
import mimetypes
import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from proofpages import html
from proofpages.disk import digest
from proofpages.findings import Fault
from proofpages.posts.model import Cell, links_in, walk
from proofpages.posts.post import Post
from proofpages.posts.prose import read_prose
from proofpages.posts.resources import resource_files
from proofpages.posts.sentences import Dialect
from proofpages.project import Project
from proofpages.run.inputs.kinds import READS
from proofpages.run.model import Output, Run, is_binary, shown
from proofpages.run.plotted import picture_key

_LARGEST_KEPT = 5_000_000


def shown_files(
    project: Project,
    post: Post,
    run: Run,
    pages: Iterable[Post] = (),
    names: Iterable[str] | None = None,
) -> list[str]:
    """Of the files that the run made, or of `names`, those that it or one of `pages` publishes."""
    candidates = {project.root / name: name for name in (run.made if names is None else names)}
    if not candidates:
        return []
    waiting = [(address, post.path) for address in _addresses_in_outputs(post, run)]
    for page in {post, *pages}:
        typed = [link.address for link in page.links]
        typed += [str(page.meta.get(key) or "") for key in ("image", "thumbnail")]
        waiting += [(address, page.path) for address in typed]
        waiting += [(path.as_uri(), page.path) for path in resource_files(page)]
    found: set[Path] = set()
    while waiting:
        for path in _meant(*waiting.pop(), candidates) - found:
            found.add(path)
            if path.suffix in (".html", ".svg") and path.is_file():
                inner = html.addresses(path.read_text("utf-8", "replace"))
                waiting += [(address, path) for address in inner]
    return sorted(candidates[path] for path in found if path in candidates)


def _addresses_in_outputs(post: Post, run: Run) -> Iterator[str]:
    for cell, result in zip(post.cells, run.cells, strict=False):
        for output in shown(cell, result):
            is_asis = output.kind == "stdout" and cell.options.output == "asis"
            if output.kind.endswith("html"):
                yield from html.addresses(output.content)
            elif is_asis or output.kind == "text/markdown":
                with suppress(Fault):  # The page reports it.
                    parts = read_prose(output.content, cell.place, Dialect(None))
                    yield from (link.address for link in links_in(walk(parts)))


def _meant(address: str, source: Path, candidates: Iterable[Path]) -> set[Path]:
    """The file that an address in `source` names, or else all that it may name."""
    with suppress(ValueError):
        url = urlsplit(address)
        if url.path and not url.netloc and url.scheme in ("", "file"):
            path = Path(os.path.normpath(source.parent / unquote(url.path)))
            if os.path.exists(path):
                return {path}
            # Raw HTML may give it from the page's address, which only the site knows.
            return {each for each in candidates if each.name == path.name}
    return set()


def saved_files(
    project: Project, post: Post, run: Run, pages: Iterable[Post], recorded: Iterable[str] = ()
) -> dict[str, Output]:
    """Each as an output. One that is `recorded` counts too if the run found it already there."""
    found_there = set(recorded) & set(run.subjects(*READS))
    saved = {}
    for name in shown_files(project, post, run, pages, {*run.made, *found_there}):
        if (path := project.root / name).is_file():
            saved[name] = as_output(name, path.read_bytes(), run.plots)
    return saved


def as_output(name: str, data: bytes, plots: Mapping[str, str]) -> Output:
    """A saved file in the form in which records hold it."""
    kind = mimetypes.guess_type(name)[0] or ""
    plotted = plots.get(picture_key(data), "") if plots else ""
    if len(data) > _LARGEST_KEPT or not kind.startswith(("image/", "text/", "application/json")):
        return Output("text/plain", f"{len(data)} bytes, digest {digest(data)}", plotted=plotted)
    content = base64.b64encode(data) if is_binary(kind) else data.replace(b"\r\n", b"\n")
    return Output(kind, content.decode(errors="replace"), plotted=plotted)


def writer_of(name: str, post: Post) -> Cell:
    """The cell whose options hold for this file: the first that names it.

    If none does, it is the first that is compared, so that no other cell's option exempts it.
    """
    whole_name = re.compile(rf"(?<![\w-]){re.escape(posixpath.basename(name))}(?!\w)")
    naming = [cell for cell in post.cells if whole_name.search(cell.code)]
    compared = [cell for cell in post.cells if cell.options.compare and not cell.inline]
    return (naming or compared or post.cells)[0]
