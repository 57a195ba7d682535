"""The files that every new blog has, and writing them so that nothing is overwritten."""

import json
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

import yaml

from proofpages.adopt.origin import LOCAL_WARNING, is_local
from proofpages.findings import Finding, Place, UsageError

STARTER = Path(__file__).parent / "starter"
AUTHORS = "blog/.authors.yml"
# The line of requirements.txt that names the tool.
TOOL_LINE = 2

_BLOG = {
    "blog_dir": ".",
    "post_dir": "blog/posts",
    "post_url_format": "posts/{file}",
    "categories_url_format": "projects/{slug}",
}

# By path from the blog's root: the content, or a file to copy.
Files = dict[str, bytes | Path]


@dataclass
class Settings:
    name: str
    nav: list[dict[str, Any]]
    description: str = ""
    site_url: str | None = None
    repo_url: str | None = None
    theme: dict[str, str] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    posts_per_page: int = 10
    extensions: list[Any] = field(default_factory=list)
    # Of the blog plugin.
    blog: dict[str, str] = field(default_factory=lambda: dict(_BLOG))
    # Any other keys of mkdocs.yml.
    more: dict[str, Any] = field(default_factory=dict)


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def ignore_aliases(self, data: object) -> bool:
        return True


def to_yaml(values: Mapping[str, Any]) -> str:
    return yaml.dump(values, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=10_000)


def page(header: Mapping[str, Any], body: str) -> str:
    """A Markdown file. Front matter with no value is left out."""
    values = {key: value for key, value in header.items() if value not in (None, "", [])}
    parts = [f"---\n{to_yaml(values)}---" if values else "", body.strip()]
    return "\n\n".join(filter(None, parts)) + "\n"


def as_markdown(text: str) -> str:
    """One line of Markdown that shows `text` as it is."""
    special = r"[\\`*_\[\]<>$@{}#|~]|&(?! )|^[-+!?=]|(?<=^\d)\."
    return re.sub(special, lambda found: f"&#{ord(found[0])};", " ".join(text.split()))


def starter_files(part: str, values: Mapping[str, str]) -> Files:
    """A folder of starter/, with each @name@ filled in."""
    files: Files = {}
    for file in sorted((STARTER / part).rglob("*")):
        if file.is_file() and "__pycache__" not in file.parts:
            text = re.sub(r"@(\w+)@", lambda found: values[found[1]], file.read_text("utf-8"))
            # Under their real names, git and the package build would obey or skip these files.
            path = file.relative_to(STARTER / part).as_posix().replace("dot-", ".")
            files[path] = text.encode()
    return files


def _installed_theme() -> str:
    """Material, unless MaterialX has taken its place: the new blog is first built with this one."""
    names = entry_points(group="mkdocs.themes").names
    return "materialx" if "materialx" in names and "material" not in names else "material"


def common_files(settings: Settings, tool: str) -> Files:
    theme = _installed_theme()
    about = {"site_name": settings.name, "site_description": settings.description}
    rest = {"nav": settings.nav, "markdown_extensions": settings.extensions, **settings.more}
    plugin = to_yaml({"proofpages": settings.options}) if settings.options else "proofpages"
    values = {
        "name": as_markdown(settings.name),
        "about": to_yaml({key: value for key, value in about.items() if value}).strip(),
        "site_url": json.dumps(settings.site_url, ensure_ascii=False),
        "repo_url": json.dumps(settings.repo_url, ensure_ascii=False),
        "theme": to_yaml({"theme": {"name": theme, **settings.theme}}).strip(),
        "plugin": plugin.replace("\n  ", "\n      ").strip(),
        "blog": to_yaml(settings.blog).strip().replace("\n", "\n      "),
        "posts_per_page": str(settings.posts_per_page),
        "rest": "\n".join(to_yaml({key: value}) for key, value in rest.items() if value).strip(),
        "tool": tool if theme == "material" else f"{tool}\nmkdocs-{theme}",
        # CI then runs the Python that the records and any lock file were made with.
        "python": f"{sys.version_info.major}.{sys.version_info.minor}",
    }
    return starter_files("common", values)


def out_of_reach(tool: str, requirements: Path) -> list[Finding]:
    """Returns a finding if CI cannot install the tool as the file `requirements` names it."""
    place = Place(requirements.as_posix(), TOOL_LINE)
    return [Finding(place, *LOCAL_WARNING)] if is_local(tool) else []


def refuse_target(target: Path, old: Path | None = None) -> None:
    """Raises for a folder that holds a blog, or that lies inside the `old` site."""
    if old and target.resolve().is_relative_to(old.resolve()):
        problem = f"{target} is inside {old}, which is never changed."
        raise UsageError(f"{problem} Give a folder beside it.")
    if (target / "mkdocs.yml").exists():
        raise UsageError(
            f"{target / 'mkdocs.yml'} exists, and nothing is ever overwritten. Give a new folder. "
            "To use Proofpages in that site, add `- proofpages` under `plugins:`."
        )
