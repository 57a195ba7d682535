"""What a kernel is told about its post, so that it can find and store kept results."""

import json
import sys
from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum, auto
from pathlib import Path

from proofpages.disk import digest
from proofpages.findings import Place
from proofpages.posts.frontmatter import FrontMatter
from proofpages.posts.model import Cell
from proofpages.posts.post import Post
from proofpages.project import Project

_FILE = "kept.json"
_CONFIGS = ("mkdocs.yml", "mkdocs.yaml", "properdocs.yml", "properdocs.yaml")


class KeepError(Exception):
    """Its first line is the problem, and the rest is the remedy."""


class Keeping(StrEnum):
    """What a run does about kept results."""

    # Compute those that are missing or outdated.
    COMPUTE = auto()
    # Take them from the record or the cache, and never compute.
    REUSE = auto()
    # Take them from the post's own record, and never compute.
    RECORDED = auto()
    # Demand them in the record too, but compute each again and store nothing.
    AFRESH = auto()


@dataclass
class Brief:
    root: str
    code: str
    records: str
    cache: str
    # The post's path from the root and from the docs folder. Both are empty in plain Jupyter.
    name: str = ""
    uri: str = ""
    keeping: str = Keeping.COMPUTE
    # A link to the top of the file system, by which a varied run sees its folder.
    alias: str = ""
    depends: list[str] = field(default_factory=list)
    # For the digest of each cell that hides output, what it hides: "all" or "stderr".
    hiding: dict[str, str] = field(default_factory=dict)

    @property
    def project(self) -> Project:
        root = Path(self.root)
        code, records = Path(self.code), Path(self.records)
        return Project(root, root / "docs", code, root / "tests", records, root / "site")

    @property
    def post(self) -> Post:
        """As much of the post as it takes to value inputs."""
        path = Path(self.root, self.name) if self.name else Path.cwd() / "notebook.ipynb"
        front = FrontMatter(Place(self.name), values={"depends": self.depends})
        return Post(path, self.name, self.uri, "", front, [], False)


def brief_for(project: Project, post: Post) -> Brief:
    """Returns the brief for a run of this post."""
    brief = Brief(str(project.root), str(project.code), str(project.records), str(project.cache))
    brief.name, brief.uri = post.name, post.uri
    brief.depends = list(post.meta.get("depends", []))
    brief.hiding = {digest(cell.code): _hidden(cell) for cell in post.cells if _hidden(cell)}
    return brief


def _hidden(cell: Cell) -> str:
    if not cell.options.shows_output:
        return "all"
    return "" if cell.options.warning else "stderr"


def write_brief(folder: Path, project: Project, post: Post, keeping: Keeping, alias: str) -> None:
    """Leave the brief in a kernel's folder, beside its journal."""
    brief = replace(brief_for(project, post), keeping=keeping, alias=alias)
    (folder / _FILE).write_text(json.dumps(asdict(brief)), "utf-8")


def read_brief(journal: str) -> Brief:
    """Returns the brief that lies beside a kernel's journal, or else one for plain Jupyter."""
    path = Path(journal).with_name(_FILE) if journal else None
    if path and path.exists():
        return Brief(**json.loads(path.read_bytes()))
    # The download's first cell names the post.
    start = Path(vars(sys.modules["__main__"]).get("post_file") or Path.cwd() / "notebook")
    configs = (folder / name for folder in start.absolute().parents for name in _CONFIGS)
    config = next(filter(Path.exists, configs), None)
    root = config.parent if config else Path.cwd()
    settings = _plugin_settings(config) if config else {}
    code, records = settings.get("code", "code"), settings.get("records", "tests/records")
    project = Project(root, root, root / code, root, root / records, root)
    return Brief(str(root), str(project.code), str(project.records), str(project.cache))


def _plugin_settings(config: Path) -> dict[str, str]:
    import yaml

    # This loader takes MkDocs' own tags for text.
    plugins = yaml.load(config.read_bytes(), yaml.BaseLoader).get("plugins") or []
    for plugin in plugins if isinstance(plugins, list) else [plugins]:
        if isinstance(plugin, dict) and isinstance(plugin.get("proofpages"), dict):
            return plugin["proofpages"]
    return {}
