"""Where a blog keeps its things."""

from dataclasses import dataclass
from pathlib import Path

CACHE = ".cache/proofpages"


@dataclass(frozen=True)
class Project:
    root: Path
    docs: Path
    code: Path
    tests: Path
    records: Path
    site: Path
    posts: tuple[Path, ...] = ()
    notebooks: tuple[Path, ...] = ()
    snippet_bases: tuple[Path, ...] = ()
    expands_snippets: bool = False
    bibliography: tuple[Path, ...] = ()
    repo_url: str | None = None
    # The address of `root` in the repository's file browser.
    source_url: str | None = None
    # False where the site brings its own MathJax or KaTeX.
    typesets: bool = True

    @property
    def cache(self) -> Path:
        return self.root / CACHE

    def name(self, path: Path) -> str:
        """A path as messages and records give it: from the root, wherever that is."""
        full, root = path.as_posix(), self.root.as_posix()
        return full.removeprefix(root + "/") if full != root else "."
