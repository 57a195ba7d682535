"""Tells the author what their posts ask for in Quarto's words that has no effect here."""

from collections import defaultdict
from collections.abc import Iterable

from proofpages.findings import Finding, counted
from proofpages.posts.post import Post
from proofpages.site.host import log


def log_notices(posts: Iterable[Post]) -> None:
    """Logs a line for each kind, at its first place. They never fail a build."""
    alike: dict[str, dict[Finding, None]] = defaultdict(dict)
    for post in posts:
        for notice in post.notices:
            alike[notice.problem][notice] = None
    for first, *others in alike.values():
        more = f" (and in {counted(len(others), 'more place')})" if others else ""
        log.info("%s: %s%s. %s", first.place, first.problem, more, first.remedy)
