"""Decides where in docs/ each file of the old site goes."""

import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from pymdownx.slugs import slugify

from proofpages.adopt.jekyll.links import Links, address_key
from proofpages.adopt.jekyll.matter import plain
from proofpages.adopt.jekyll.members import Member
from proofpages.adopt.jekyll.source import ABOUT_THE_REPOSITORY, Document, OldSite
from proofpages.adopt.names import Names
from proofpages.findings import Place
from proofpages.posts.frontmatter import listed

POSTS = "blog/posts"
HOME, TAGS, MEMBERS, PROJECTS = "index.md", "tags.md", "members.md", "projects.md"
# The template's pages whose work the theme does, by their address.
COUNTERPARTS = {"": HOME, "members": MEMBERS, "search": TAGS, "tags": TAGS, "projects": PROJECTS}
NO_COUNTERPART = {
    "mentions.html": "The new blog has no Altmetric page. Each post carries citation tags instead.",
    "404.html": "The theme has its own page for a wrong address.",
    "404.md": "The theme has its own page for a wrong address.",
}
TEMPLATE = re.compile(
    r"""(_layouts|_includes|_sass|css|js|lib|plugin|less|fonts|search|img/icons)/.*
    | (feed|sitemap)\.xml | proselinks\.jsonp | ppanchor\.matin | colorscheme\.scss
    | Gruntfile\.js | package\.json | Gemfile(\.lock)?""",
    re.X,
)


@dataclass
class Page:
    """A page of the new blog, and the old document that it is made from, if any."""

    path: str
    document: Document | None = None
    aliases: list[str] = field(default_factory=list)


class Plan:
    def __init__(self, site: OldSite, members: list[Member]) -> None:
        self.site = site
        self.links = Links(site)
        self.pages = {path: Page(path) for path in (HOME, TAGS)}
        self.pages |= {path: Page(path) for path in map(member_path, members)}
        if members:
            self.pages[MEMBERS] = Page(MEMBERS)
        self.projects: dict[str, str] = {}
        self.ordinary: list[Page] = []
        self._names = Names(["index"])

        projects = [page for page in site.pages if _is_project(page)]
        for document in projects:
            self._project(document)
        if projects or any(post.categories and not post.draft for post in site.posts):
            self.pages[PROJECTS] = Page(PROJECTS)
        for document in site.pages:
            if not _is_project(document):
                self._page(document)
        # Published posts choose their names first.
        for document in sorted(site.posts, key=lambda post: post.draft):
            name = self._names.take(document.name, "post")
            self._place(f"{POSTS}/{name}.md", document)
        for path in site.static:
            self._static(path)
        self.links.add("/", HOME)
        self.links.add("/search/", TAGS)
        owners = {_new_address(path): path for path in self.pages}
        for page in self.pages.values():
            self._keep_addresses(page, owners)

    def project_name(self, category: str) -> str:
        return self.projects.setdefault(category.casefold(), category)

    def _place(self, path: str, document: Document) -> Page:
        stem, number = path.removesuffix(".md"), 1
        while path in self.pages and self.pages[path].document:
            number += 1
            path = f"{stem}-{number}.md"
        page = self.pages.setdefault(path, Page(path))
        page.document = document
        if self.links.target(document.address) and not document.draft:
            self.site.report(
                document.place(),
                f"another page also had the address {document.address}, and keeps it",
                f"This one is now docs/{path}.",
            )
        self.links.add(document.address, path, draft=document.draft)
        return page

    def _project(self, document: Document) -> None:
        """Material finds a project's page by the name that its posts give."""
        category = document.text("category") or document.name
        choices = (document.text("title"), category, f"Project {len(self.pages)}")
        name = next(n for n in choices if _slug(n) and project_path(n) not in self.pages)
        self.projects.setdefault(category.casefold(), name)
        document.matter["title"] = name
        self._place(project_path(name), document)

    def _page(self, document: Document) -> None:
        address = address_key(document.address)
        if TEMPLATE.fullmatch(document.path) and address != "search":
            self.site.used.discard(document.path)
            return
        if document.draft or document.path in NO_COUNTERPART:
            remedy = NO_COUNTERPART.get(document.path, "It has `published: false`.")
            self.site.report(document.place(), "this page was left out", remedy)
        elif (counterpart := COUNTERPARTS.get(address)) in self.pages and counterpart:
            self._place(counterpart, document)
        else:
            # Anything in the posts' folder would be taken for a post.
            inside = address.startswith(POSTS)
            path = f"pages/{address}.md" if inside else f"{address}.md"
            self.ordinary.append(self._place(path, document))

    def _static(self, path: str) -> None:
        if TEMPLATE.fullmatch(path):
            return
        self.site.used.add(path)
        page = re.sub(r"(^|/)index\.html$", "", path)
        if self.site.is_template(path):
            why = "Jekyll filled it in from a template"
        elif path.startswith(f"{POSTS}/") and path.endswith((".ipynb", ".py")):
            why = "in that folder it would be run as a post"
        elif path.endswith("index.html") and f"{page or 'index'}.md" in self.pages:
            why = "a page of the new blog has its address"
        else:
            self.links.copy(path)
            return
        remedy = "If you need it, copy the file that Jekyll built into docs/."
        self.site.report(Place(path), f"not carried over: {why}", remedy)

    def _keep_addresses(self, page: Page, owners: dict[str, str]) -> None:
        document = page.document
        if not document or document.draft:
            return
        earlier = document.matter.get("redirect_from") or []
        for old in [document.address, *listed(earlier)]:
            address = "/" + plain(old).lstrip("/")
            self.links.add(address, page.path)
            is_free = self.links.target(address) == page.path and ".." not in address.split("/")
            owner = owners.get(address.removesuffix("index.html"))
            if owner not in (None, page.path):
                problem = f"its address, {address}, now belongs to docs/{owner}"
                remedy = (
                    f"Rename that page, and list the address under `aliases` in docs/{page.path}."
                )
                self.site.report(document.place(), problem, remedy)
            elif is_free and not owner:
                escaped = re.sub("[%?#]", lambda sign: f"%{ord(sign[0]):02X}", address)
                page.aliases.append(escaped)

    def report_the_rest(self) -> None:
        """Name every file that is neither converted nor copied."""
        groups: dict[str, list[str]] = {}
        for path in self.site.files:
            is_used = path in self.site.used or path in self.links.files
            if not is_used and not ABOUT_THE_REPOSITORY.fullmatch(path):
                group = "" if TEMPLATE.fullmatch(path) else path.split("/")[0]
                groups.setdefault(group, []).append(path)
        if template := groups.pop("", None):
            tops = {re.sub(r"^(img/icons/|[^/]*/).*", r"\1", path) for path in template}
            self.site.report(
                Place(template[0]),
                f"the template's own {len(template)} files were left out: the theme replaces them",
                "If you changed any of them, make the change again in the new blog.",
                ", ".join(sorted(tops)),
            )
        for first, *others in groups.values():
            self.site.report(
                Place(first),
                "not carried over: no post or page is made from it",
                "If you need it, copy it into the new blog. Files in docs/ are published.",
                f"The same goes for: {', '.join(others)}" if others else "",
            )


def member_path(member: Member) -> str:
    return f"members/{member.id}.md"


def project_path(name: str) -> str:
    return f"projects/{_slug(name)}.md"


def _new_address(path: str) -> str:
    return "/" if path == HOME else f"/{path.replace(POSTS, 'posts', 1).removesuffix('.md')}/"


def _slug(name: str) -> str:
    return slugify(case="lower")(name, "-")


def _is_project(page: Document) -> bool:
    in_folder = PurePosixPath(page.path).parent.name == "projects" and page.name != "index"
    return not page.draft and (
        page.text("layout") == "project" or bool(in_folder and page.text("category"))
    )
