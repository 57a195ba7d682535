"""What the server adds to a post as it sends it: how its run stands, and a list of its problems.

None of it is in the site's files.
"""

import json
from collections.abc import Callable
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlencode

from proofpages.findings import counted
from proofpages.html import plain_text, select, spliced
from proofpages.posts.post import Post
from proofpages.run.kernels.watched import Activity
from proofpages.site.broken_links import broken_links
from proofpages.site.serve.build import ServedBuild
from proofpages.site.theme.assets import add_to_body

# The server's own addresses. MkDocs publishes no hidden folder, so no site has these.
FOLDER = ".proofpages/"
_FILES = {"panel.css": "text/css", "panel.js": "text/javascript"}
# Once a cell has run for so long, the page is built again to show what the cells above gave.
_LONG_SECONDS = 1


class Panel:
    def __init__(self, build: ServedBuild, top: str, rebuild: Callable[[], None]) -> None:
        """`top` is the site's address on the server."""
        self.build, self.top, self.rebuild = build, top, rebuild

    def added_to(self, html: str, path: str) -> str:
        """Returns the page at `path` in the site, with the panel if it is a post."""
        file = self.build.links.by_destination.get(path)
        if not file or file.src_uri not in self.build.articles:
            return html
        post = self.build.sources.posts[file.src_uri]
        html, problems = self._with_problems_named(html, post)
        items = "".join(f"<li>{problem}</li>" for problem in problems)
        summary = f"<summary>{counted(len(problems), 'problem')}</summary>"
        folder, query = escape(self.top + FOLDER), escape(urlencode({"post": post.uri}))
        panel = (
            f'<aside class="pp-panel" aria-label="For the author" data-server="{folder}" '
            f'data-query="{query}">{self._state(post)}<details open>{summary}<ul>{items}</ul>'
            f'</details></aside><script src="{folder}panel.js" defer></script>'
        )
        html = html.replace(
            "</head>", f'<link rel="stylesheet" href="{folder}panel.css"></head>', 1
        )
        return add_to_body(html, panel)

    def _with_problems_named(self, html: str, post: Post) -> tuple[str, list[str]]:
        """Returns the page with an anchor on each problem, and a link to each."""
        blocks = select(html, ".pp-problem") if "pp-problem" in html else []
        edits = []
        items: dict[str, str] = {}
        for number, block in enumerate(blocks):
            edits.append(block.setting("id", name := f"pp-problem-{number}"))
            line = plain_text(block.inner).partition("\n")[0]
            items.setdefault(line, f'<a href="#{name}">{_short(line, post)}</a>')
        # One that the page has no place for is given in full.
        for finding in self.build.articles[post.uri].findings:
            items.setdefault(str(finding).partition("\n")[0], _short(str(finding), post))
        return spliced(html, edits), list(items.values())

    def _state(self, post: Post) -> str:
        if post.uri in self.build.running:
            title = "Running…"
        elif post.uri in self.build.previewed:
            title = "Preview."
        else:
            return ""
        words = self._words(post, self.build.previews.activity(post.name))
        return f"<p><b>{title}</b> <span>{escape(words)}</span></p>"

    def _words(self, post: Post, activity: Activity | None) -> str:
        where = activity and f"{_line(post, activity.cell)}, for {_clock(activity.seconds)}"
        if post.uri in self.build.running:
            return f"At {where}." if where else "Waiting for a kernel."
        first = self.build.previewed.get(post.uri)
        origin = f"Run from {_line(post, first)}. " if first else ""
        return origin + (f"The clean run is at {where}." if where else "A clean run follows.")

    def answer(self, name: str, query: str) -> tuple[str, bytes] | None:
        """Returns the type and content of one of the server's own addresses."""
        if name in _FILES:
            return _FILES[name], Path(__file__).with_name(name).read_bytes()
        uri = parse_qs(query).get("post", [""])[0]
        answers = {"activity": self._activity, "links": self._links}
        if name not in answers:
            return None
        post = self.build.sources.posts.get(uri)
        return "application/json", json.dumps(answers[name](post) if post else []).encode()

    def _activity(self, post: Post) -> dict[str, Any]:
        activity = self.build.previews.activity(post.name)
        finished = self.build.running.get(post.uri)
        if finished is None and post.uri not in self.build.previewed:
            return {}
        if finished is None or not activity:
            return {"words": self._words(post, activity)}
        if activity.cell > finished and activity.seconds > _LONG_SECONDS:
            self.build.running[post.uri] = activity.cell
            self.rebuild()
        picture = activity.picture
        return {
            "words": self._words(post, activity),
            "cell": activity.cell,
            "time": _clock(activity.seconds),
            "printed": activity.printed,
            "picture": picture and f"data:{picture.kind};base64,{picture.content}",
        }

    def _links(self, post: Post) -> list[dict[str, str]]:
        """As the gate would find them. A cell that has yet to run may still save a file."""
        unrun, site = self.build.incomplete, Path(self.build.config.site_dir)
        found = () if post.uri in unrun else broken_links(self.build, site, [post], unrun)
        lines = ((address, str(finding).partition("\n")[0]) for address, finding in found)
        return [{"address": address, "words": _from_file(line, post)} for address, line in lines]


def _from_file(message: str, post: Post) -> str:
    """With the post's file name in the place of its path."""
    return message.replace(post.name, post.path.name, 1)


def _short(message: str, post: Post) -> str:
    return escape(_from_file(message, post))


def _line(post: Post, number: int) -> str:
    place = post.cells[min(number, len(post.cells) - 1)].place if post.cells else post.place
    return f"cell {place.cell}" if place.cell else f"line {place.line}"


def _clock(seconds: float) -> str:
    minutes, seconds = divmod(int(seconds), 60)
    return f"{minutes} min {seconds} s" if minutes else f"{seconds} s"
