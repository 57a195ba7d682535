"""Starts a blog."""

import re
import shlex
from datetime import date
from pathlib import Path

from proofpages.adopt import inside, scaffold
from proofpages.adopt.existing import Existing, is_project
from proofpages.adopt.origin import requirement
from proofpages.disk import write_new


def init_blog(target: Path, source: str | None) -> list[str]:
    """Write a blog with one post at `target`, and return what to tell its owner."""
    scaffold.refuse_target(target)
    tool = requirement(source)
    project = Existing(target) if is_project(target) else None
    given = (project and project.setting("project.name")) or target.resolve().name
    words = re.sub(r"[-_]+", " ", str(given)).strip() or "Blog"
    name = words[0].upper() + words[1:]
    settings = scaffold.Settings(name, nav=[{"Posts": ["index.md"]}, {"Tags": "tags.md"}])
    values = {"name": scaffold.as_markdown(name), "today": date.today().isoformat()}
    example = scaffold.starter_files("example", values)
    if project:
        fitted = inside.fit(project, settings, tool, example)
        files, make, requirements = fitted.files, fitted.make, inside.REQUIREMENTS
        added = ", ".join(sorted({re.sub("/.*", "/", path) for path in files}))
        lines = [f"Started a blog in {target}, and changed no file. New: {added}", *fitted.advice]
    else:
        files = scaffold.common_files(settings, tool) | example
        make, requirements, lines = "make", "requirements.txt", [f"Started a blog in {target}."]
    write_new(target, files)

    installs = f"{(target / requirements).as_posix()}:{scaffold.TOOL_LINE}: installs {tool}"
    warnings = scaffold.out_of_reach(tool, target / requirements)
    lines += [str(warnings[0]) if warnings else installs, "Next:"]
    if target.resolve() != Path.cwd():
        lines.append(f"  cd {shlex.quote(str(target))}")
    if project:  # This copy of the tool may lack the project's packages.
        lines.append(f"  {make} accept check")
    return [*lines, f"  {make} serve", f'  {make} new TITLE="My first post"']
