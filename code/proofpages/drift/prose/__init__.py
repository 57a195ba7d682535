"""The gate reads what the author typed, for results that are no longer the post's."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from urllib.parse import unquote, urlsplit

from proofpages.drift.prose.mentions import mentions_in
from proofpages.drift.prose.numbers import shapes_in
from proofpages.drift.prose.old_values import Departures, Own, Repeat
from proofpages.drift.prose.passages import Passage, passages_of
from proofpages.drift.prose.shapes import missing_shapes
from proofpages.drift.prose.suggestions import Suggestions
from proofpages.findings import Fault, Finding
from proofpages.posts.file_types import post_name
from proofpages.posts.model import Reference
from proofpages.posts.post import Post
from proofpages.project import Project
from proofpages.run.model import Run
from proofpages.run.store import records


def outdated_text(
    project: Project, post: Post, old: Run, new: Run, published: list[Post]
) -> list[Finding]:
    """Returns the typed numbers that repeat an old result, and the typed shapes that are none."""
    if not _has_changed(old, new):
        return list(missing_shapes(post, new))
    departures, passages = Departures(post, old, new), passages_of(post)
    repeats = list(repeats_in(passages, departures, new.uses))
    suggestions = Suggestions(post) if repeats else None
    findings = [_finding(repeat, post, suggestions) for repeat in repeats]
    told = {(x.passage.place_at(x.start), x.passage.text[x.start : x.end]) for x in repeats}
    findings += missing_shapes(post, new, told)
    for other in _linking_to(post, published):
        own = Own(_recorded(project, other))
        for repeat in repeats_in(passages_of(other), departures, new.uses, own):
            findings.append(_finding(repeat, post, None))
    return list(dict.fromkeys(findings))


def _has_changed(old: Run, new: Run) -> bool:
    before, after = (
        {(o.kind, o.content) for c in run.cells for o in c.outputs} for run in (old, new)
    )
    return not before <= after


def repeats_in(
    passages: list[Passage], departures: Departures, packages: list[str], own: Own | None = None
) -> Iterator[Repeat]:
    """Returns what repeats a departed value. `own` is given for the passages of another post."""
    for passage in passages:
        shapes = list(departures.shapes(passage, list(shapes_in(passage.text)), own))
        yield from shapes
        told = {at for shape in shapes for at in range(shape.start, shape.end)}
        for mention in mentions_in(passage, packages):
            if mention.number.start not in told and (repeat := departures.number(mention, own)):
                yield repeat


def _finding(repeat: Repeat, source: Post, suggestions: Suggestions | None) -> Finding:
    typed, place = (
        repeat.passage.text[repeat.start : repeat.end],
        repeat.passage.place_at(repeat.start),
    )
    old, new = repeat.old, repeat.old.later()
    if new:
        detail = f"{source.cells[new.cell.at].place} gave {old.text}, and now gives {new.text}."
    else:
        detail = f"{source.name} gave {old.text}, and no longer does."
    inline = suggestions.inline_value(repeat, new) if suggestions and new else ""
    mend = f"Mend the text, best with the inline value {inline}" if inline else "Mend the text."
    remedy = f"{mend}\nIf it does not mean that result, mark it: [{typed}]{{.quoted}}"
    return Finding(place, f"the typed {typed} repeats an old result", remedy, detail)


def _recorded(project: Project, post: Post) -> Run:
    with suppress(Fault):
        if post.cells and (record := records.load(project, post)):
            return record.run
    return Run()


def _linking_to(post: Post, published: list[Post]) -> list[Post]:
    linkers = _linkers(tuple(published))
    names = (post.uri, post.uri.rpartition(".")[0], post_name(post.path), post.meta.get("slug"))
    found = (other for name in names for other in linkers.get(str(name), ()))
    return [other for other in dict.fromkeys(found) if other.name != post.name]


@lru_cache(maxsize=1)
def _linkers(published: tuple[Post, ...]) -> dict[str, list[Post]]:
    """The pages that link to each source file, or to each last word of an address on the site."""
    linkers = defaultdict(list)
    for page in published:
        targets = {reference.post for reference in page.all(Reference) if reference.post}
        targets |= {posixpath.basename(target).partition(".")[0] for target in targets}
        for link in page.links:
            with suppress(ValueError):
                address = urlsplit(link.address)
                if address.path and not (address.scheme or address.netloc):
                    targets.add(_target(unquote(address.path), page))
        for target in targets:
            linkers[target].append(page)
    return linkers


def _target(path: str, page: Post) -> str:
    bare = path.removesuffix("index.html").removesuffix(".html").rstrip("/")
    if bare != path or not posixpath.splitext(path)[1]:
        return posixpath.basename(bare)
    return posixpath.normpath(posixpath.join(posixpath.dirname(page.uri), path)).lstrip("/")
