"""Keeps data, results and drafts' pictures off the site unless a published page uses them.

MkDocs copies every file of the docs folder before it writes a page. Private files are taken out
of that, and each is copied when the first finished page turns out to use it.
"""

import posixpath
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from proofpages.posts.metadata import FOLDER_SETTINGS
from proofpages.posts.other_files import VARIABLES
from proofpages.posts.resources import is_litter
from proofpages.project import Project
from proofpages.site import host
from proofpages.site.host import File, Files, MkDocsConfig, Page
from proofpages.site.sources import is_in_docs
from proofpages.site.uses import file_addresses, page_addresses, path_of

# Where the pictures and downloads of posts are published.
_RESULTS = ("assets/outputs", "assets/notebooks")


class PrivateFiles(host.BasePlugin):
    def __init__(self, site: MkDocsConfig, project: Project, *, serving: bool, dirty: bool) -> None:
        self.site, self.project, self.serving, self.dirty = site, project, serving, dirty
        self.site_url = site.site_url or "/"
        self.files = Files([])
        # The private files that nothing has used yet, by their paths in the site.
        self.unused: dict[str, File] = {}
        self.by_source: dict[str, File] = {}
        self.taken: set[str] = set()
        self.already_there: set[str] = set()
        self.resources: list[str] = []
        # The public files of the docs folder that are no pages.
        self.own: list[File] = []

    def hold_back(self, files: Files, private: set[str], resources: Iterable[str]) -> None:
        """Call once the cells have run. `private` adds to the posts folder; both are from docs."""
        self.files, self.unused, self.by_source, public = files, {}, {}, []
        for file in filter(self._is_wanted, files):
            if self._is_private(file, private):
                file.inclusion = host.InclusionLevel.EXCLUDED
                self.by_source[file.src_uri] = file
            else:
                public.append(file)
        self.taken = {_path(file).casefold() for file in public}
        for file in self.by_source.values():
            # An `index.html` that another tool left beside a post must not replace its page.
            if _path(file).casefold() not in self.taken:
                self.unused[_path(file)] = file
        if not self.dirty:
            self.already_there = {p for p, f in self.unused.items() if _output(f).exists()}
        self.resources = [_path(self.by_source[u]) for u in resources if u in self.by_source]
        self.own = [f for f in public if is_in_docs(f, self.site) and not f.is_documentation_page()]

    @contextmanager
    def not_yet_held(self) -> Iterator[None]:
        """For a page that is read late: it may link to any private file, as the others could."""
        for file in self.unused.values():
            file.inclusion = host.InclusionLevel.INCLUDED
        try:
            yield
        finally:
            for file in self.unused.values():
                file.inclusion = host.InclusionLevel.EXCLUDED

    def not_shown_by(self, markup: str, base: str) -> set[str]:
        """Returns the paths of the private files that the page at `base` does not name."""
        return set(map(_path, self.by_source.values())) - self._named_by(markup, base)

    def _named_by(self, markup: str, base: str) -> set[str]:
        return {path_of(each, base, self.site_url) for each in page_addresses(markup)}

    def _is_wanted(self, file: File) -> bool:
        return file.inclusion.is_in_serve() if self.serving else file.inclusion.is_included()

    def _is_private(self, file: File, private: set[str]) -> bool:
        if file.is_documentation_page() or not is_in_docs(file, self.site):
            return False
        path = self.project.docs / file.src_uri
        if file.src_uri in private or is_litter(path) or path.name in (*FOLDER_SETTINGS, VARIABLES):
            return True
        return any(map(path.is_relative_to, self.project.posts))

    # Last, and only in a build that goes on to write its pages.
    @host.event_priority(-100)
    def on_env(self, env: object, /, *, config: MkDocsConfig, files: Files) -> None:
        self._publish(self.resources)
        for file in self.own if self.unused else ():
            self._publish(self._used_by(file))

    # Last, to see the page as it will be written.
    @host.event_priority(-200)
    def on_post_page(self, output: str, /, *, page: Page, config: MkDocsConfig) -> None:
        if self.unused:
            self._read(output, page.file.dest_uri)
            self._publish(self._picture_of(page))

    @host.event_priority(-200)
    def on_post_template(self, output: str, /, *, template_name: str, config: MkDocsConfig) -> None:
        if self.unused and template_name.endswith(".html"):
            self._read(output, template_name)

    # Before aliases are written, since one may stand where an unused file would have.
    @host.event_priority(100)
    def on_post_build(self, *, config: MkDocsConfig) -> None:
        if self.dirty:
            self._read_old_pages()
            self._remove_old_results()
        # An earlier build may have put it there, or a plugin that compresses every picture.
        for path, file in self.unused.items():
            if path not in self.already_there and _output(file).is_file():
                _output(file).unlink()

    def _read(self, markup: str, base: str) -> None:
        self._publish(sorted(self._named_by(markup, base)))

    def _picture_of(self, page: Page) -> list[str]:
        """Other themes and plugins show a page's `image` in ways of their own."""
        source = path_of(str(page.meta.get("image") or ""), page.file.src_uri, "/")
        return [_path(self.by_source[source])] if source in self.by_source else []

    def _publish(self, paths: Iterable[str]) -> None:
        waiting = list(paths)
        while waiting:
            path = waiting.pop()
            index = posixpath.join(path, "index.html")
            file = self.unused.pop(path, None) or self.unused.pop(index, None)
            # A cell may have deleted it since the folder was listed.
            if file and (file.abs_src_path is None or Path(file.abs_src_path).is_file()):
                file.copy_file(dirty=True)
                file.inclusion = host.InclusionLevel.INCLUDED
                waiting += self._used_by(file)

    def _used_by(self, file: File) -> list[str]:
        """The paths in the site that a page of HTML, a style sheet or a drawing asks for."""
        paths = []
        for address in file_addresses(self.project.docs / file.src_uri):
            paths.append(path := path_of(address, file.dest_uri, self.site_url))
            beside = self.by_source.get(path_of(address, file.src_uri, self.site_url))
            if beside and _path(beside) != path:
                self._offer(beside, path)
                paths.append(_path(beside))
        return paths

    def _offer(self, file: File, path: str) -> None:
        """Material moves a post's pictures and scripts away from the HTML file that needs them."""
        if path and not path.startswith("../") and path.casefold() not in self.taken:
            self.taken.add(path.casefold())
            where = (self.site.docs_dir, self.site.site_dir, self.site.use_directory_urls)
            self.unused.setdefault(path, File(file.src_uri, *where, dest_uri=path))

    def _read_old_pages(self) -> None:
        """`--dirty` leaves unchanged pages as they were, and they still need their files."""
        for file in filter(self._is_wanted, self.files):
            old = file.page and file.page.content is None and _output(file).is_file()
            if old and self.unused:
                self._read(_output(file).read_text("utf-8", "replace"), file.dest_uri)

    def _remove_old_results(self) -> None:
        site = Path(self.site.site_dir)
        current = {_path(file) for file in self.files}
        for folder in _RESULTS:
            for path in filter(Path.is_file, (site / folder).rglob("*")):
                if path.relative_to(site).as_posix() not in current:
                    path.unlink()


def _path(file: File) -> str:
    return posixpath.normpath(file.dest_uri)


def _output(file: File) -> Path:
    return Path(file.abs_dest_path)
