"""Which posts a check or an accept is about."""

from dataclasses import dataclass
from pathlib import Path

from proofpages.findings import Finding, Place, UsageError, nearest
from proofpages.posts.listings import Source, resolve
from proofpages.posts.model import Listing
from proofpages.posts.post import Post
from proofpages.project import Project
from proofpages.run.store import records


@dataclass
class Scope:
    project: Project
    posts: list[Post]
    # Posts that could not be read.
    findings: list[Finding]
    # Records whose post is gone, or has nothing left to record.
    ownerless: list[Path]
    # Whether those are this scope's concern.
    tidies: bool
    named: bool
    drafts: int
    # The names of the pages that are left out.
    others: set[str]
    # Every page that is published, whether it is in the scope or not.
    published: list[Post]
    unpublished: list[Post]

    @property
    def orphans(self) -> list[Path]:
        return self.ownerless if self.tidies else []


def select(
    project: Project,
    pages: dict[str, Post],
    faults: dict[str, tuple[Finding, ...]],
    drafts: set[str],
    names: list[str],
    shard: tuple[int, int] = (1, 1),
) -> Scope:
    if names:
        named = (post for name in names for post in _named(name, pages, drafts))
        posts = list(dict.fromkeys(named))
    else:
        posts = [post for uri, post in pages.items() if uri not in drafts]
    # Those with cells first, so that each shard gets its share of the slow ones.
    posts.sort(key=lambda post: (not post.cells, post.uri))
    posts = posts[shard[0] - 1 :: shard[1]]
    owners = (uri for uri, post in pages.items() if post.needs_record or uri in faults)
    owned = {records.record_path(project, uri) for uri in owners}
    ownerless = sorted(set(project.records.rglob(records.NAME)) - owned)
    findings = [finding for post in posts for finding in faults.get(post.uri, ())]
    readable = [post for post in posts if post.uri not in faults]
    others = {post.name for post in pages.values()} - {post.name for post in posts}
    return Scope(
        project,
        readable,
        findings,
        ownerless,
        tidies=not names and shard[0] == 1,
        named=bool(names),
        drafts=0 if names else len(drafts),
        others=others,
        published=[post for uri, post in pages.items() if uri not in drafts],
        unpublished=[post for uri, post in pages.items() if uri in drafts],
    )


def _named(name: str, pages: dict[str, Post], drafts: set[str]) -> list[Post]:
    """By its path or folder, or by the end of its path, with or without the suffix."""
    path, posts = Path(name).resolve(), pages.values()
    inside = [post for post in posts if post.path.is_relative_to(path)]
    # A folder means its drafts only if it holds nothing else.
    found = [post for post in inside if post.uri not in drafts] or inside
    for post in () if found else posts:
        bare = post.name.rpartition(".")[0]
        if any(
            f"/{end}".endswith(f"/{name}") for end in (post.name, bare, bare.removesuffix("/index"))
        ):
            found.append(post)
    if not found:
        hint = nearest(name, [text for post in posts for text in (post.name, post.path.stem)])
        raise UsageError(f"`{name}` is not a post or page of this site. {hint}".strip())
    return found


def orphan_finding(project: Project, path: Path) -> Finding:
    problem = "this record has no post with cells or listings"
    return Finding(
        Place(project.name(path)),
        problem,
        "To remove it, or to move it to the post's new name, run: proofpages accept",
    )


def listed_sources(project: Project, post: Post) -> dict[str, Source]:
    return {listing.target: resolve(project, listing) for listing in post.all(Listing)}
