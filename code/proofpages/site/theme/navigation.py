"""The ways around a blog: the menu, the links to projects and years, and older and newer posts."""

from collections.abc import Iterator
from typing import Any

from jinja2 import Environment

from proofpages import html
from proofpages.site import host
from proofpages.site.host import Files, MkDocsConfig, Page, Post
from proofpages.site.theme.pages import (
    Data,
    data,
    link_to,
    once_pages_are_read,
    paginated,
    read_pages,
    title_of,
)
from proofpages.site.theme.posts import newest_first

DIRECTORIES = {"projects": host.Category, "members": host.Profile}


class Navigation(host.BasePlugin):
    # After the blog plugin has made its archive (-50), and before it puts that in the menu.
    @host.event_priority(-55)
    def on_files(self, files: Files, /, *, config: MkDocsConfig) -> None:
        for blog in host.blogs(config):
            _order_archive(blog.blog.views)

    # Last, to keep the object that the pages will be given.
    @host.event_priority(-100)
    def on_nav(self, nav: host.Navigation, /, *, config: MkDocsConfig, files: Files) -> None:
        self.nav = nav

    @once_pages_are_read
    def on_env(self, env: Environment, /, *, config: MkDocsConfig, files: Files) -> None:
        pages = list(read_pages(files))
        directories = [page for page in pages if str(page.meta.get("list")) in DIRECTORIES]
        in_menu = {id(item) for item in _leaves(self.nav.items)}
        for page in directories:
            if id(page) in in_menu:
                for blog in host.blogs(config):
                    self._replace_section(blog, page)
        for blog in host.blogs(config):
            _link_views(blog)
        menu = [entry for item in self.nav.items if (entry := _entry(item))]
        has_tabs = "navigation.tabs" in config.theme["features"]
        shared = {id(item) for item in self.nav.items if _has_several_pages(item)}
        for page in pages:
            top = [page, *page.ancestors][-1]
            # Beside tabs, a side bar has nothing to add unless the tab holds other pages.
            sidebar = not isinstance(page, Post) and (not has_tabs or id(top) in shared)
            data(page).update(menu=menu, sidebar=sidebar)
            if not sidebar and page.meta.get("notebook"):
                page.meta.setdefault("hide", ["navigation"])

    def _replace_section(self, blog: host.BlogPlugin, directory: Page) -> None:
        """Drop Material's own list of categories or authors from the menu: `directory` is one."""
        views = [v for v in blog.blog.views if isinstance(v, DIRECTORIES[directory.meta["list"]])]
        section = views[0].parent if views else None
        siblings = blog.blog.parent.children if blog.blog.parent else self.nav.items
        if any(item is section for item in siblings):
            siblings[:] = [item for item in siblings if item is not section]
            for page in (page for view in views for page in paginated(view)):
                page.parent = directory  # type: ignore[assignment]


def _order_archive(views: list[Any]) -> None:
    """By date alone. Material would put a pinned post, and so its year, first."""
    places = [at for at, view in enumerate(views) if isinstance(view, host.Archive)]
    years = [views[at] for at in places]
    for year in years:
        year.posts[:] = newest_first(year.posts)  # In place: its further pages share this list.
    years.sort(key=lambda year: year.posts[0].config.date.created, reverse=True)
    for at, year in zip(places, years, strict=True):
        views[at] = year


def _link_views(blog: host.BlogPlugin) -> None:
    views = blog.blog.views
    browse = {
        "projects": [link_to(view) for view in views if isinstance(view, host.Category)],
        "years": [{"title": v.name, "url": v.url} for v in views if isinstance(v, host.Archive)],
    }
    for view in (blog.blog, *views):
        pages = paginated(view)
        for at, page in enumerate(pages):
            if view is blog.blog or isinstance(view, host.Archive):
                data(page)["browse"] = {**browse, "here": view.url}
            if len(pages) > 1:
                data(page)["pager"] = {
                    "number": at + 1,
                    "count": len(pages),
                    "previous": (pages[at - 1].url or "./") if at else "",
                    "next": pages[at + 1].url if at + 1 < len(pages) else "",
                }


def _leaves(items: list[Any]) -> Iterator[Any]:
    for item in items:
        yield from _leaves(item.children) if item.is_section else [item]


def _has_several_pages(item: Any) -> bool:
    """Leaving aside years and projects, to which the blog's first page links."""
    generated = (host.Archive, host.Category)
    return sum(not isinstance(leaf, generated) for leaf in _leaves([item])) > 1


def _entry(item: Any) -> Data | None:
    first = next(_leaves([item]), None)
    if first is None:
        return None
    # A label from mkdocs.yml is HTML to Material; a title from front matter is text.
    typed = item.is_page and item.title == item.meta.get("title")
    title = title_of(item) if typed else html.words(str(item.title or ""))
    return {"title": title, "url": first.url or "./"}
