"""Reads the old site, converts all of it in memory, and only then writes the new blog."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from proofpages.adopt import scaffold
from proofpages.adopt.jekyll import bodies, headers, kramdown, settings
from proofpages.adopt.jekyll.conversion import Conversion
from proofpages.adopt.jekyll.members import Member, byline, read_members
from proofpages.adopt.jekyll.plan import HOME, MEMBERS, PROJECTS, TAGS, Page, Plan, member_path
from proofpages.adopt.jekyll.source import ABOUT_THE_REPOSITORY, Document, OldSite
from proofpages.adopt.jekyll.templating import Templating
from proofpages.adopt.jekyll.text import Text
from proofpages.adopt.origin import requirement
from proofpages.disk import write_new
from proofpages.findings import Finding
from proofpages.render.maths.typesetter import Typesetter

LISTS = {MEMBERS: "members", PROJECTS: "projects"}
# A loop like this lists what the theme now lists.
LISTING = re.compile(
    r"\{%-?\s*for\s.*\sin\s+(paginator\.|site\.(posts|tags|categories|data\.members))"
)


def import_site(old: Path, new: Path, source: str | None = None) -> list[Finding]:
    """Write the blog at `new`, and return what could not be converted. `old` is only read."""
    scaffold.refuse_target(new, old)
    tool = requirement(source)
    site = OldSite(old)
    move = _Move(site)
    docs = move.docs()
    files = scaffold.common_files(settings.convert(move.plan), tool)
    files |= {f"docs/{path}": content for path, content in (move.plan.links.files | docs).items()}
    for path in filter(ABOUT_THE_REPOSITORY.fullmatch, site.files):
        # The old README is about the old template, unless its owners rewrote it.
        files[f"old-{path}" if path.lower().startswith("readme") else path] = site.root / path
    move.plan.report_the_rest()
    write_new(new, files)
    findings = sorted(dict.fromkeys(site.findings), key=lambda finding: finding.place)
    findings = [finding.below(old) for finding in findings]
    return findings + scaffold.out_of_reach(tool, new / "requirements.txt")


class _Move:
    def __init__(self, site: OldSite) -> None:
        self.site = site
        self.members = read_members(site)
        self.reported_names: set[str] = set()
        self.plan = Plan(site, self.members)
        self.templating = Templating(site)
        self.typesetter = Typesetter(None)

    def docs(self) -> dict[str, bytes]:
        profiles = {member_path(member): member for member in self.members}
        pages = {
            path: self._profile(profiles[path], page) if path in profiles else self._page(page)
            for path, page in self.plan.pages.items()
        }
        authors = {member.id: self._author(member) for member in self.members}
        files = {
            path: scaffold.page(header, self.plan.links.settle(body))
            for path, (header, body) in pages.items()
        }
        if authors:
            files[scaffold.AUTHORS] = scaffold.to_yaml({"authors": authors})
        return {path: text.encode(errors="replace") for path, text in files.items()}

    def _to(self, document: Document, path: str) -> Conversion:
        return Conversion(document, path, self.plan.links, self.typesetter)

    def _page(self, page: Page) -> tuple[dict[str, Any], str]:
        header: dict[str, Any] = {}
        body = ""
        if document := page.document:
            to = self._to(document, page.path)
            if document.is_post:
                authors = byline(document, self.members, self.site, self.reported_names)
                header = headers.of_post(to, self.plan, authors)
            else:
                header = headers.of_page(to)
            if page.path in (HOME, TAGS, *LISTS) and LISTING.search(document.body):
                remedy = f"If you had added text of your own to it, put that in docs/{page.path}."
                self.site.report(document.place(), "replaced by the theme's own list", remedy)
            else:
                rendered = self.templating.render(document)
                body = bodies.convert(rendered.text, to)
                header |= {"workflow": True} if rendered.asked_for_workflow else {}
        if page.path == HOME:
            header, body = self._home(header, body)
        elif page.path == TAGS:
            header, body = {"title": "Tags"}, f"{body}\n\n<!-- material/tags -->"
        elif page.path in LISTS:
            header = {"title": LISTS[page.path].capitalize(), **header, "list": LISTS[page.path]}
        return header | {"aliases": page.aliases}, body

    def _home(self, header: dict[str, Any], body: str) -> tuple[dict[str, Any], str]:
        site = self.site
        picture = site.setting("header-img")
        linked = picture and self.plan.links.file(picture, HOME, site.setting_place("header-img"))
        description = site.setting("description") or header.get("description", "")
        words = (site.setting("title") or site.root.name, description)
        opening = "# {}\n\n{}".format(*map(scaffold.as_markdown, words))
        return {"image": header.get("image") or linked}, f"{opening}\n\n{body}"

    def _profile(self, member: Member, page: Page) -> tuple[dict[str, Any], str]:
        # The bio was part of the members page, so its links are relative to that.
        document = Document(member.place.path, {}, "", 1, address="/members/")
        to = self._to(document, page.path)
        text = Text.on_line(member.text("bio"), member.place)
        links = [
            {"title": link["title"], "url": url}
            for link in member.links
            if (url := self.plan.links.file(link["url"], page.path, member.place))
        ]
        header = {"title": member.name, "links": links, "hidden": member.hidden or None}
        own = self._page(page)[1] if page.document else ""
        return header, f"{bodies.finish(kramdown.convert(text, to, lower=True), to)}\n\n{own}"

    def _author(self, member: Member) -> dict[str, str]:
        picture = member.text("img")
        avatar = (picture and self.plan.links.file(picture, HOME, member.place)) or ""
        return {
            "name": member.name,
            "description": member.text("role"),
            "avatar": avatar if "//" in avatar else unquote(avatar),
        }
