"""The markup by which a reader can ask what stands behind a computed value or a claim."""

from html import escape

from proofpages.findings import counted
from proofpages.html import Balance
from proofpages.posts.model import Cell, Claim, Formula, Html, Link, Part, walk
from proofpages.posts.post import Post
from proofpages.render.article import Article

# A span may not stand inside these, and one inside a control must not take the focus itself.
_NO_MARKUP = {"svg", "math", "select", "title"}
_CONTROLS = {"a", "button", "summary"}


class Evidence:
    """Marks the values and claims of one post."""

    def __init__(self, post: Post, article: Article) -> None:
        self.article = article
        self.bare: set[Part] = set()
        self.in_controls: set[Part] = set()
        # In an archive nothing runs, so nothing stands behind its words.
        self.evaluated = {cell for cell in post.cells if cell.inline}
        if self.evaluated:
            self._survey(post)

    def _survey(self, post: Post) -> None:
        around = Balance(_NO_MARKUP | _CONTROLS)
        for part in post.parts:
            if isinstance(part, Html):
                around.feed(part.text)
            if isinstance(part, Html | Formula) or (isinstance(part, Link) and part.picture):
                self.bare.update(walk(part.inner))
            elif isinstance(part, Link):
                self.in_controls.update(walk(part.inner))
            if isinstance(part, Cell | Formula):
                if _NO_MARKUP.intersection(around.open):
                    self.bare.add(part)
                if _CONTROLS.intersection(around.open):
                    self.in_controls.add(part)

    def around(self, part: Cell | Formula, markdown: str) -> str:
        """Returns the Markdown of a value, a claim or a formula's values, with its evidence."""
        cells = [part] if isinstance(part, Cell) else [x for x in part.inner if isinstance(x, Cell)]
        if part in self.bare or not markdown or self.evaluated.isdisjoint(cells):
            return markdown
        kind = "claim" if isinstance(part, Claim) else "value"
        code = "\n".join(cell.expression for cell in cells)
        focus = "" if part in self.in_controls else ' tabindex="0"'
        data = f'data-pp-needs="evidence" data-{kind}="{escape(code)}"'
        opening = f'<span class="pp-evidence" {data}{focus}>'
        return self.article.inline(opening) + markdown + self.article.inline("</span>")


def counts(post: Post) -> list[str]:
    """Returns the note's sentence on the post's computed values and claims, if it has any."""
    claims = sum(isinstance(cell, Claim) for cell in post.cells)
    values = sum(cell.inline for cell in post.cells) - claims
    numbers = {"computed value": values, "claim": claims}
    held = " and ".join(counted(number, noun) for noun, number in numbers.items() if number)
    if not held:
        return []
    return [f"The text holds {held}. Point at, tap or tab to one to see the code behind it."]
