"""`check --since REF`: which posts a change cannot have affected.

The evidence is the record as that commit has it, which lists all that the post used. A record
that the change touches is only the change's own word, so its post runs.
"""

import os
import re
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from proofpages.findings import Fault, UsageError
from proofpages.posts.post import Post
from proofpages.project import Project
from proofpages.run.inputs.callers import TOOL
from proofpages.run.inputs.files import MISSING, Files
from proofpages.run.inputs.kinds import Input, Kind
from proofpages.run.inputs.packages import providers
from proofpages.run.inputs.present import Present
from proofpages.run.kept.entries import FOLDER
from proofpages.run.model import Run
from proofpages.run.progress import log
from proofpages.run.reuse import why_outdated
from proofpages.run.store import records

# These decide how posts run, and no record lists them.
_SET_UP = re.compile(
    r"(.*/)?(\.github/.*|\.gitlab-ci\.yml|\.python-version|\.env|Makefile|Dockerfile|Pipfile"
    r"|(mkdocs|properdocs|environment|_quarto|_variables|_metadata|\.meta)[^/]*\.ya?ml"
    r"|(requirements|constraints)([^/]*|/.*)\.(txt|in)|[^/]*\.(lock|pth)|(pyproject|pixi)\.toml"
    r"|setup\.(py|cfg)|(site|user)customize\.py|matplotlibrc)"
)


@dataclass
class Unaffected:
    # The commit's short name.
    commit: str = ""
    # The recorded run of each post that need not run.
    runs: dict[Post, Run] = field(default_factory=dict)


def unaffected(project: Project, posts: Iterable[Post], ref: str, config: Path) -> Unaffected:
    """Returns the posts that the change since `ref` cannot have affected."""
    change = _Change(project, ref, config)
    found = Unaffected(change.commit[:12])
    for post in posts:
        if post.cells and not post.frozen:
            run, reason = change.judge(post)
            if run:
                found.runs[post] = run
            else:
                log.debug("%s may be affected, because %s", post.name, reason)
    return found


def still_unaffected(project: Project, before: Unaffected) -> Unaffected:
    """Returns those of the posts whose files are as they were, now that the others have run."""
    present = Present(Files(project))
    runs = {post: run for post, run in before.runs.items() if not _doubt(post, run, present)}
    return replace(before, runs=runs)


class _Change:
    def __init__(self, project: Project, ref: str, config: Path) -> None:
        self.project, self.config = project, config
        self.present = Present(Files(project))
        asked = ["rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}"]
        try:
            self.commit = self._git(*asked).strip()
        except (OSError, subprocess.CalledProcessError):
            raise UsageError(
                f"--since: git knows no commit `{ref}` here. In a shallow clone, fetch it first."
            ) from None
        top = project.root / self._git("rev-parse", "--show-cdup").strip()
        differing = ["diff", "--name-only", "--no-renames", "--no-relative", "-z", self.commit]
        new = ["ls-files", "--others", "--exclude-standard", "--full-name", "-z", ":/"]
        self.names = {*self._names(*differing, "--"), *self._names(*new)}
        self.changed = {Path(os.path.normpath(top / name)) for name in self.names}
        held = self._names("ls-tree", "-r", "--name-only", "-z", self.commit)
        self.in_commit = {project.root / name for name in held}
        self.changed_folders = {path.parent for path in self.changed}

    def _git(self, *words: str) -> str:
        done = subprocess.run(
            ["git", *words], cwd=self.project.root, capture_output=True, check=True
        )
        return os.fsdecode(done.stdout)

    def _names(self, *words: str) -> list[str]:
        return [name for name in self._git(*words).split("\0") if name]

    @cached_property
    def _for_all(self) -> str:
        """Why any post may be affected, if it may."""
        project = self.project
        names = [name for name in self.names if _SET_UP.fullmatch(name)]
        for path in self.changed:
            is_tool = path.is_relative_to(TOOL) or path == self.config.absolute()
            # Other posts may include it, cell options and all.
            inside = path.relative_to(project.docs).parts if project.docs in path.parents else ()
            is_partial = path.suffix in (".md", ".qmd") and any(p[0] == "_" for p in inside)
            if is_tool or is_partial or self._may_hide_a_package(path):
                names.append(project.name(path))
        return f"{min(names)} changed" if names else ""

    def _may_hide_a_package(self, path: Path) -> bool:
        """A library would import it in the package's place, which no record foresees."""
        module = path.parent if path.name == "__init__.py" else path.with_suffix("")
        is_on_path = module.parent == self.project.code or self.project.docs in module.parents
        if path.suffix != ".py" or not is_on_path or path in self.in_commit:
            return False
        name = module.name
        return name in sys.stdlib_module_names or name in providers(self.present.packages)

    def judge(self, post: Post) -> tuple[Run | None, str]:
        """Returns the post's recorded run if that must still hold, or else why it may not."""
        path = records.record_path(self.project, post.uri)
        if self._for_all:
            return None, self._for_all
        if post.path in self.changed or post.path not in self.in_commit:
            return None, "it changed"
        is_touched = not self.changed_folders.isdisjoint([path.parent, path.parent / FOLDER])
        if is_touched or path not in self.in_commit:
            return None, "its record is not that commit's"
        try:
            record = records.load(self.project, post)
        except Fault:
            record = None
        if not record or not record.intact:
            return None, "its record is damaged"
        reason = _doubt(post, record.run, self.present)
        return (None, reason) if reason else (record.run, "")


def _doubt(post: Post, run: Run, present: Present) -> str:
    """Returns why the recorded run may not be what the post gives now, if it may not."""
    for each in run.inputs:
        if each.kind in (Kind.UNSEEN, Kind.WITHHELD):
            return each.change
    inputs = dict(run.inputs)
    for each, then in run.inputs.items():
        if _is_machines_own(each, then, run, each.value(present, post)):
            del inputs[each]
    return why_outdated(post, replace(run, inputs=inputs), present)


def _is_machines_own(used: Input, then: str, run: Run, now: str) -> bool:
    """Any author's machine differs from CI in these, whatever the change is."""
    if used.kind is Kind.PYTHON:
        return then.split(".")[:2] == now.split(".")[:2]
    # A package that a kernel loads on one system only.
    return used.kind is Kind.PACKAGE and now == MISSING and used.subject not in run.uses
