"""Links that do not land. MkDocs sees only Markdown's; this reads the finished pages."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

from proofpages.findings import Finding, Place, nearest
from proofpages.html import anchors
from proofpages.posts.post import Post
from proofpages.site.build import Build
from proofpages.site.links import local_addresses


def broken_links(
    done: Build, site: Path, posts: Iterable[Post], unrun: set[str]
) -> Iterator[tuple[str, Finding]]:
    """Returns each address with its finding. The pages in `unrun` lack their outputs."""
    known: dict[Path, set[str]] = {}
    root = urlsplit(done.config.site_url or "/").path
    for post in posts:
        file = done.links.files.get_file_from_path(post.uri)
        if post.uri in unrun or not file or not file.page:
            continue
        if file.inclusion.is_excluded() and not done.serving:
            continue
        for address in local_addresses(file.page.content or ""):
            path, anchor = unquote(urlsplit(address).path), unquote(urlsplit(address).fragment)
            if path.startswith("/") and not path.startswith(root):
                continue  # another site on the same host
            base = site if path.startswith("/") else (site / file.dest_uri).parent
            target = base / path.removeprefix(root) if path else site / file.dest_uri
            target = (target / "index.html" if target.is_dir() else target).resolve()
            linked = done.links.target(address, file)
            if not target.is_file() or not target.is_relative_to(site.resolve()):
                problem = "leads to a draft" if linked else "leads nowhere"
                remedy = "Give the path of a published page or file, from this post's own file."
            elif anchor and target.suffix == ".html" and not (linked and linked.src_uri in unrun):
                if target not in known:
                    known[target] = anchors(target.read_text("utf-8", "replace"))
                if anchor in known[target] or anchor.startswith("/") or anchor == "top":
                    continue
                if anchor.startswith("fnref:"):
                    note = f"[^{anchor.removeprefix('fnref:')}]"
                    problem, remedy = (
                        f"nothing refers to the footnote {note}",
                        "Use it, or delete it.",
                    )
                    yield address, Finding(_place_of(post, note), problem, remedy)
                    continue
                problem = "names an anchor that the page does not have"
                remedy = nearest(anchor, known[target]).strip() or "Link to one of its headings."
            else:
                continue
            typed = linked.src_uri.rpartition("/")[2] if linked and path and not anchor else address
            place = _place_of(post, f"#{anchor}" if anchor and linked else typed)
            yield address, Finding(place, f"the link `{typed}` {problem}", remedy)


def _place_of(post: Post, words: str) -> Place:
    for chunk, start in post.chunks:
        if (at := max(chunk.find(words), chunk.find(unquote(words)))) >= 0:
            return start.down(chunk.count("\n", 0, at))
    return post.place
