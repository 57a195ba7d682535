"""A fastpages blog: a Jekyll site, with notebooks that were turned into posts as it was built."""

import posixpath
import re
from datetime import datetime
from pathlib import Path
from typing import Any

from proofpages import html
from proofpages.adopt import scaffold
from proofpages.adopt.jekyll import source as jekyll
from proofpages.adopt.jekyll.matter import plain, words
from proofpages.adopt.jekyll.permalinks import post_address, read_date
from proofpages.adopt.jekyll.templating import Templating
from proofpages.adopt.moving import fastpages_text
from proofpages.adopt.moving.documents import Document
from proofpages.adopt.moving.plan import Page, Plan, mapping
from proofpages.findings import Finding, Place

_NOTEBOOKS = "_notebooks/"
# What fastpages itself brings. The theme does its work.
_MACHINERY = re.compile(
    r"""(_action_files|_fastpages_docs|_includes|_layouts|_plugins|_sass|assets/(js|css|badges))/.*
    | _pages/(404|search|tags)\.html | _\w+/README\.md | images/copied_from_nb/README\.md
    | Gemfile(\.lock)? | Makefile | action\.yml | docker-compose\.yml | settings\.ini""",
    re.X,
)
_KEPT = ("title", "description", "date", "author", "categories", "tags", "image")
# The theme decides these, or they were the template's samples.
_IDLE = re.compile(
    r"layout|toc|badges|branch|comments|hide|search_exclude|sticky_rank|permalink|published"
    r"|keywords|nb_path|summary|use_math|show_tags|show_image|metadata_key\d|hide_\w+_badge"
)


def is_fastpages(root: Path) -> bool:
    """Whether the folder holds a Jekyll site made from the fastpages template."""
    has_marks = any((root / name).is_dir() for name in ("_notebooks", "_action_files"))
    return has_marks and (root / "_config.yml").is_file()


def read_fastpages(root: Path) -> Plan:
    """Returns the plan for the blog in `root`."""
    return _Reader(root).plan


class _Reader:
    def __init__(self, root: Path) -> None:
        self.site = site = jekyll.OldSite(root)
        self.templating = Templating(site)
        self.plan = plan = Plan(root, files=dict(site.files), feeds=["feed.xml"])
        plan.used |= {"_config.yml", *filter(_MACHINERY.fullmatch, site.files)}
        plan.moved = lambda old: re.sub(f"^{_NOTEBOOKS}", "posts/", old).removeprefix("_")
        plan.settings = site.new_settings("github_repo")
        plan.settings.blog |= {"post_dir": "posts"}
        plan.settings.options["move_files"] = False
        notebooks = [x for x in site.files if re.fullmatch(r"_notebooks/[^/_][^/]*\.ipynb", x)]
        for page in site.pages:
            if page.path not in plan.used:
                self._markdown(page)
        for old in notebooks:
            self._notebook(old)
        for post in site.posts:
            # Running fastpages on one's own machine leaves a copy of each notebook here.
            if post.text("nb_path") in notebooks:
                plan.used.add(post.path)
            elif post.path not in plan.used:
                self._markdown(post)
        plan.notes += [note for note in site.findings if not _MACHINERY.fullmatch(note.place.path)]
        plan.separate_pages()
        self._files()
        self._settings()

    def _markdown(self, old: jekyll.Document) -> None:
        self.plan.used.add(old.path)
        if "{{ content }}" not in old.body:
            old.body = fastpages_text.without_includes(old.body)
        text = self.templating.render(old).text
        body = fastpages_text.from_kramdown(text.content, text.held)
        address = old.address.lstrip("/")
        if old.is_post:
            new = f"posts/{posixpath.splitext(posixpath.basename(old.path))[0]}.md"
        else:
            new = re.sub(r"(/index)?\.html$|/$", "", address or "index") + ".md"
        if new == "index.md":
            body = re.sub(r"(?m)^# Posts\s*\Z", "", body)
        matter = old.matter | {"date": old.date, "categories": old.categories, "tags": old.tags}
        page = Page(old.path, new, Document(new, ""), address, old.is_post)
        header = self._header(
            page, matter | {"title": old.title if old.is_post else old.text("title")}
        )
        page.document = Document(new, scaffold.page(header | {"draft": old.draft or None}, body))
        self.plan.pages.append(page)

    def _notebook(self, old: str) -> None:
        if not (document := self.plan.open(old)):
            return
        matter = fastpages_text.take_header(document)
        stem = posixpath.basename(old).removesuffix(".ipynb").replace(" ", "-")
        dated = jekyll.DATED_NAME.fullmatch(stem)
        zone = self.site.setting("timezone")
        day = read_date(plain(matter.get("date")), zone) or read_date(
            dated[1] if dated else "", zone
        )
        name = dated[2] if dated else re.sub(r"^[-\d]+", "", stem)
        if not day:
            day = datetime.fromtimestamp((self.plan.root / old).stat().st_mtime)
            problem = "it has no date, so its old address changed with each build"
            self.plan.note(Place(old), problem, "Correct `date` in the new post.")
        categories = words(matter.get("categories"))
        style = plain(matter.get("permalink")) or self.site.setting("permalink")
        address = post_address(style, day, name, categories).lstrip("/")
        page = Page(old, f"posts/{stem}.ipynb", document, address, is_post=True)
        header = self._header(page, matter | {"date": day, "categories": categories})
        header["draft"] = matter.get("published") is False or None
        document.insert(0, "raw", scaffold.page(header, "").strip())
        fastpages_text.convert_notebook(document, f"docs/{page.new}", self.plan.findings)
        self.plan.pages.append(page)

    def _header(self, page: Page, matter: dict[str, Any]) -> dict[str, Any]:
        header = {key: matter.get(key) for key in _KEPT}
        header["description"] = header["description"] or matter.get("summary")
        for key in ("title", "description", "author"):
            header[key] = html.words(plain(header[key]))
        if isinstance(day := header["date"], datetime):
            header["date"] = day.date()
        picture = plain(header["image"])
        # The template's sample, which most authors left in.
        is_sample = picture.endswith("some_folder/your_image.png")
        header["image"] = "" if is_sample else re.sub(r"^(?!\w+:|/|$)", "/", picture)
        header["pin"] = bool(page.is_post and matter.get("sticky_rank")) or None
        header["comments"] = False if matter.get("comments") is False else None
        is_hidden = page.is_post and matter.get("hide") is True
        if is_hidden or (page.is_post and matter.get("search_exclude") is True):
            header["search"] = {"exclude": True}
        if is_hidden:
            page.is_post, page.new = False, page.new.replace("posts/", "unlisted/", 1)
            problem = "it had `hide: true`, and is now a page that no list or menu shows"
            remedy = "To take it off the site, add `draft: true`."
            self.plan.findings.append(Finding(Place(f"docs/{page.new}"), problem, remedy))
        unknown = [key for key in matter if key not in _KEPT and not _IDLE.fullmatch(str(key))]
        if unknown:
            problem = f"this front matter was left out: {', '.join(map(str, unknown))}"
            self.plan.note(Place(page.old), problem, "If it matters, add it to the new file.")
        return header

    def _files(self) -> None:
        plan = self.plan
        for old in plan.files:
            if old.startswith(_NOTEBOOKS) and old not in plan.used:
                plan.copied[old] = None
                plan.file_addresses[old.replace(_NOTEBOOKS, "images/copied_from_nb/", 1)] = old
            elif old.startswith("_bibliography/"):
                plan.copied[old] = None
            elif old.startswith("_word/") and old not in plan.used:
                plan.used.add(old)
                remedy = "Convert it with: pandoc --extract-media . -o POST.md FILE.docx"
                plan.note(Place(old), "not carried over: it is a Word document", remedy)
        for old in self.site.static:
            if old not in plan.used and not self.site.is_template(old):
                plan.copied[old] = None
                plan.file_addresses.pop(old, None)

    def _settings(self) -> None:
        site, settings = self.site, self.plan.settings
        settings.name = html.plain_text(settings.name) or site.root.name
        settings.description = html.plain_text(settings.description)
        if "images/favicon.ico" in site.files:
            settings.theme["favicon"] = "images/favicon.ico"
        settings.nav = [{"Posts": ["index.md"]}]
        for page in self.plan.pages:
            title = page.document.meta.get("title")
            if title and page.old.startswith("_pages/"):
                settings.nav.append({title: page.new})
            if page.new == "index.md":
                count = sum(each.is_post for each in self.plan.pages)
                numbers = range(2, (count - 1) // settings.posts_per_page + 2)
                page.aliases += ["categories/", "search/", *(f"page{n}/" for n in numbers)]
        social = mapping(mapping(site.config.get("minima")).get("social_links"))
        for key, title in (("github", "GitHub"), ("twitter", "Twitter")):
            if social.get(key):
                settings.nav.append({title: f"https://{key}.com/{social[key]}"})
        remedy = "If you want them, see `extra.comments` and `extra.analytics` in the manual."
        self.plan.note(Place("_config.yml"), "comments and analytics are off", remedy)
