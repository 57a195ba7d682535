"""The new blog on trial: it is read and built as it will be, and mended where that fails."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from proofpages.adopt import scaffold
from proofpages.adopt.moving.bibliographies import made_readable
from proofpages.adopt.moving.documents import Document
from proofpages.adopt.moving.freeze import Frozen
from proofpages.adopt.moving.links import UNLINKED
from proofpages.adopt.moving.mending import Mender
from proofpages.adopt.moving.plan import Page, Plan
from proofpages.disk import read_text, write_atomically
from proofpages.findings import Fault, Finding, Place, counted
from proofpages.posts.file_types import form_of
from proofpages.posts.model import Cell
from proofpages.posts.post import Post
from proofpages.posts.reading import read_post
from proofpages.project import Project
from proofpages.render.archive import has_code
from proofpages.render.maths.typesetter import Typesetter
from proofpages.run.archives import saved_path

# Builds the site of this mkdocs.yml without running anything, and returns what the gate would find.
Verify = Callable[[Path], list[Finding]]

# A mend can bring the next fault to light, as a missing bibliography does its citations.
_MOST_READINGS, _MOST_BUILDS = 30, 8


class Trial:
    def __init__(self, plan: Plan, root: Path, verify: Verify) -> None:
        self.plan, self.root, self.verify = plan, root, verify
        docs, tests = root / "docs", root / "tests"
        folders = (root / "code", tests, tests / "records", root / "site")
        self.project = Project(root, docs, *folders, posts=(docs / plan.post_dir,))
        self.pages = {f"docs/{page.new}": page for page in plan.pages}
        self.typesetter = Typesetter(None)
        self.archives = 0
        self.notices: dict[str, dict[Finding, None]] = defaultdict(dict)

    def mend(self) -> bool:
        """Returns whether the blog now passes. The plan gets a finding for each thing done."""
        for path in sorted(self.project.docs.rglob("*.bib")):
            self._bibliography(path)
        for page in self.plan.pages:
            self._read(page)
        self._list_notices()
        for builds_left in reversed(range(_MOST_BUILDS)):
            findings = self.verify(self.root / "mkdocs.yml")
            if not builds_left or not self._mend_all(findings, gently=builds_left > 2):
                break
        for finding in findings:
            self._tell(finding, "The blog does not pass its check until this is mended.")
        return not findings

    def _bibliography(self, path: Path) -> None:
        name = self.project.name(path)
        with suppress(Fault):  # The build will name it, if a post uses it.
            text, findings = made_readable(read_text(path, name), name)
            if findings:
                write_atomically(path, text.encode())
                self.plan.findings += findings

    def _read(self, page: Page) -> None:
        """Reading one post costs far less than a build, so most faults are mended here."""
        path = self.project.docs / page.new
        for _ in range(_MOST_READINGS):
            try:
                post = read_post(self.project, path)
            except Fault as fault:
                if self._mend_all(list(fault.findings), gently=True):
                    continue
                return
            if has_code(post) and not post.archived:  # Its code stands in a file that it includes.
                document = self._open(post.name)
                document.archive()
                self._save(post.name, document)
                continue
            self.archives += has_code(post)
            self._keep_results(page, post)
            for notice in post.notices:
                self.notices[notice.remedy][notice] = None
            return

    def _list_notices(self) -> None:
        """Settings with no effect are much the same in all posts, so one entry has each remedy."""
        for first, *others in self.notices.values():
            named = (re.findall("`[^`]+`", notice.problem) for notice in others)
            names = ", ".join(dict.fromkeys(name for some in named for name in some[:1]))
            more = f"Likewise in {counted(len(others), 'more place')}{': ' * bool(names)}{names}"
            self.plan.findings.append(replace(first, detail=more if others else first.detail))

    def _keep_results(self, page: Page, post: Post) -> None:
        has_own = any(cell.get("outputs") for cell in page.document.cells)
        cells = [cell for cell in post.all(Cell) if cell.options.eval and cell.options.shows_output]
        if has_own or not cells:
            return
        frozen = f"_freeze/{posixpath.splitext(page.old)[0]}"
        remedy = "To run the post, remove `enabled: false` from it, then: make accept"
        if not (self.plan.root / frozen / "execute-results/html.json").is_file():
            problem = "no outputs were saved for this post, so it shows only its code"
            self.plan.findings.append(Finding(post.place, problem, remedy))
            return
        try:
            notebook, missing = Frozen(self.plan.root / frozen).notebook(post)
        except ValueError as error:
            place = Place(f"{frozen}/execute-results/html.json")
            self.plan.note(place, f"these results cannot be read: {error}", remedy)
            return
        write_atomically(saved_path(self.project, post.uri), notebook)
        for cell in missing:
            problem = "this cell shows no output: _freeze/ has no result for this code"
            self.plan.findings.append(Finding(cell.place, problem, remedy))

    def _open(self, name: str) -> Document:
        return Document(name, read_text(self.root / name, name))

    def _save(self, name: str, document: Document) -> None:
        write_atomically(self.root / name, document.text.encode(errors="replace"))

    def _tell(self, finding: Finding, done: str) -> None:
        remedy = done if done == UNLINKED else f"{done} {finding.remedy}"
        self.plan.findings.append(replace(finding, remedy=remedy))

    def _mend_all(self, findings: list[Finding], *, gently: bool) -> bool:
        """Returns whether anything was changed."""
        by_file = defaultdict(list)
        for finding in dict.fromkeys(findings):
            by_file[finding.place.path].append(finding)
        # No short cut, as every file is to be mended.
        changes = [self._mend_file(name, found, gently) for name, found in by_file.items()]
        return any(changes)

    def _mend_file(self, name: str, findings: list[Finding], gently: bool) -> bool:
        if not name.startswith("docs/") or not (self.root / name).is_file():
            return False
        is_text = form_of(name) in (".md", ".qmd", ".ipynb", ".yml", ".yaml")
        if gently and is_text:
            document = self._open(name)
            mender, before = Mender(document, self.typesetter), document.text
            for finding in sorted(findings, key=lambda each: each.place, reverse=True):
                if done := mender.mend(finding):
                    self._tell(finding, done)
            if document.text != before:
                self._save(name, document)
                return True
        self._set_aside(name, findings)
        return True

    def _set_aside(self, name: str, findings: list[Finding]) -> None:
        """The file leaves the site whole. A page's address goes on answering."""
        path, aside = self.root / name, f"set-aside/{name.removeprefix('docs/')}"
        meta = self._open(name).meta if name in self.pages else {}
        if not (self.root / aside).exists():
            write_atomically(self.root / aside, path.read_bytes())
        path.unlink()
        for finding in findings:
            self._tell(finding, f"The file is now {aside}: mend it, and move it back.")
        if name in self.pages:
            header = {key: meta.get(key) for key in ("date", "aliases")}
            header |= {"title": str(meta.get("title") or path.stem)}
            header |= {"draft": meta.get("draft") not in (None, False) or None}
            text = scaffold.page(header, "This page is being moved, and will be back.")
            stand_in = Document(name, text if form_of(name) != ".ipynb" else _NO_CELLS)
            if stand_in.notebook:
                stand_in.insert(0, "markdown", text)
            self._save(name, stand_in)


_NO_CELLS = '{"cells": [], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}'
