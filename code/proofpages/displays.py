"""Objects that show themselves both in a post and in plain Jupyter."""

from abc import ABC, abstractmethod
from pathlib import Path

STATIC = Path(__file__).parent / "static"

# Markup alone. Records keep this form, so that a new stylesheet is not drift.
BARE_HTML = "text/vnd.proofpages.html"


class Display(ABC):
    # Names static/NAME.css and static/NAME.js. A site loads them on pages that hold
    # data-pp-needs="NAME"; Jupyter gets them inline.
    needs: str

    @abstractmethod
    def to_html(self) -> str:
        """Markup without styles or scripts, one row or shape a line, for readable diffs."""

    @abstractmethod
    def __repr__(self) -> str:
        """The same content as plain text, which is what a drift report shows."""

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> dict[str, str]:
        bare = f'<div data-pp-needs="{self.needs}">\n{self.to_html()}\n</div>'
        inline = "".join(
            f"<{tag}>{path.read_text('utf-8')}</{tag}>"
            for tag, suffix in (("style", "css"), ("script", "js"))
            if (path := STATIC / f"{self.needs}.{suffix}").exists()
        )
        return {BARE_HTML: bare, "text/html": bare + inline, "text/plain": repr(self)}
