"""Ranks the posts for the two cards under a post, in time linear in the number of posts.

Posts are numbered newest first, and come in as their authors' names or their tags.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import combinations
from math import fsum, log

SHOWN = 3
# A post is looked up by every subset of this many of its tags, the rarest.
MOST_TAGS = 6


def by_same_author(authors: Sequence[Collection[str]]) -> list[list[int]]:
    """For each post, the newest others that share an author with it."""
    newest: dict[str, list[int]] = defaultdict(list)
    for post, names in enumerate(authors):
        for name in names:
            if len(newest[name]) <= SHOWN:
                newest[name].append(post)
    return [
        sorted({other for name in names for other in newest[name]} - {post})[:SHOWN]
        for post, names in enumerate(authors)
    ]


def by_shared_tags(tags: Sequence[frozenset[str]]) -> list[list[int]]:
    """For each post, the others that share most with it. A rare tag counts more; newer wins ties.

    Whichever tags a good match shares, the newest posts with those same tags are at least as good.
    So it is enough to keep a few posts for each set of tags, and no two lists are ever compared.
    """
    uses = Counter(tag for own in tags for tag in own)
    weight = {tag: log(1 + len(tags) / count) for tag, count in uses.items()}

    def subsets(own: frozenset[str]) -> Iterator[tuple[str, ...]]:
        shared = sorted((tag for tag in own if uses[tag] > 1), key=lambda tag: (uses[tag], tag))
        for size in range(1, min(len(shared), MOST_TAGS) + 1):
            yield from combinations(shared[:MOST_TAGS], size)
        yield from combinations(shared[MOST_TAGS:], 1)

    newest: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for post, own in enumerate(tags):
        for subset in subsets(own):
            if len(newest[subset]) <= SHOWN:
                newest[subset].append(post)

    ranked = []
    for post, own in enumerate(tags):
        others = {other for subset in subsets(own) for other in newest[subset]} - {post}
        scored = sorted((-fsum(map(weight.__getitem__, own & tags[o])), o) for o in others)
        ranked.append([other for _, other in scored[:SHOWN]])
    return ranked
