"""One build of the site, from its files to each page's HTML."""

import glob
import os
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from html import escape
from pathlib import Path
from typing import Any, cast

from proofpages.disk import digest, write_atomically
from proofpages.findings import Fault, Finding
from proofpages.html import anchors, plain_text
from proofpages.memo import Memo
from proofpages.posts.file_types import MARKDOWN
from proofpages.posts.model import Fence
from proofpages.posts.post import Post
from proofpages.posts.resources import resource_files, unmatched_resources
from proofpages.render.article import Article
from proofpages.render.citations.mentions import Library
from proofpages.render.maths.typesetter import Typesetter
from proofpages.render.outputs.cells import problem_html
from proofpages.render.renderer import Renderer
from proofpages.render.speaker_notes import is_deck, take_notes
from proofpages.run.model import Run
from proofpages.run.runner import Runner
from proofpages.run.store import cache
from proofpages.run.store.stamps import Stamp, Stamps
from proofpages.site import host, jupyter
from proofpages.site.addresses import new_file, separate_files, shared_addresses
from proofpages.site.authors import unknown_authors
from proofpages.site.drafts import nav_without
from proofpages.site.excerpts import CutExcerpt, opening, readable, reading_minutes
from proofpages.site.host import File, Files, InclusionLevel, MkDocsConfig, Page
from proofpages.site.links import Links, may_hold_addresses
from proofpages.site.notices import log_notices
from proofpages.site.page_files import (
    add_blog_index,
    mark_for_dirty,
    place,
    stand_in_path,
    take_out,
)
from proofpages.site.private_files import PrivateFiles
from proofpages.site.sources import Sources, is_ours, open_memo, read_sources, uris_of
from proofpages.site.speedups.conversions import Converter
from proofpages.site.topics import Topics
from proofpages.site.uses import typed_links


class Build:
    def __init__(
        self,
        config: MkDocsConfig,
        runner: Runner,
        *,
        serving: bool,
        dirty: bool,
        memo: Memo | None = None,
    ) -> None:
        """A server passes the `memo` of its last build."""
        self.config, self.runner, self.serving, self.dirty = config, runner, serving, dirty
        self.project = runner.project
        self.articles: dict[str, Article] = {}
        self.findings: list[Finding] = []
        self.stamps = Stamps(runner.files)
        self.other_plugins = host.has_unknown_plugins(config)
        self.framed: set[str] = set()
        # What MkDocs fills every page's template with.
        self.nav: host.Navigation
        self.env: Any
        self.memo = open_memo(self.project, memo)
        self.typesetter = Typesetter(self.memo)
        # A plugin for translations builds again with the same plugins.
        if "proofpages/topics" not in config.plugins:
            config.plugins["proofpages/topics"] = Topics()
            private = PrivateFiles(config, self.project, serving=serving, dirty=self.dirty)
            config.plugins["proofpages/private-files"] = private
        self.topics = cast(Topics, config.plugins["proofpages/topics"])
        self.private = cast(PrivateFiles, config.plugins["proofpages/private-files"])

    def read(self, files: Files) -> None:
        for plugin in host.blogs(self.config):
            add_blog_index(files, self.config, plugin.config.blog_dir)
        self.sources = sources = self._read_sources(files)
        log_notices(sources.posts.values())
        for uri, post in sources.posts.items():
            if post.meta.get("authors") and (
                bad := unknown_authors(post, self.config, self.project)
            ):
                sources.faults[uri] = (*sources.faults.get(uri, ()), *bad)
                post.front.set("authors", [])
        self.topics.learn(sources.posts.values(), self.config)
        self.stand_ins = place(files, sources, self.config, self.project)
        if self.dirty:
            mark_for_dirty(files, sources, self.project)
        # The blog plugin decides about its own drafts.
        drafts = {uri for uri in sources.drafts if not sources.posts[uri].in_blog}
        drafts |= {file.src_uri for file in files.documentation_pages()} & sources.with_drafts
        self.hidden = sources.results | (set() if self.serving else drafts)
        self.taken_out = take_out(files, self.hidden, self.config, self.project)

    def _read_sources(self, files: Files) -> Sources:
        return read_sources(files, self.config, self.project, self.memo, self.runner)

    def start(self, files: Files, given: dict[str, "Future[Run]"] | None) -> None:
        """Start the runs. Pages then wait for them one by one."""
        sources, blogs = self.sources, host.blogs(self.config)
        listed = {post.file.src_uri for plugin in blogs for post in plugin.blog.posts}
        self.hidden |= {uri for uri, post in sources.posts.items() if post.in_blog} - listed
        self.posts = posts = [p for uri, p in sources.posts.items() if uri not in self.hidden]
        self.runs = self._start_runs() if given is None else given
        self._hide(files)
        separate_files(files, self.config)
        self.links = Links(files)
        self._open_library()
        for post in posts:
            file = files.get_file_from_path(post.uri)
            if file and (drawer := jupyter.drawer_of(file, post, self.config)):
                drawer.config["execute"] = False
                self.stand_ins.append(stand_in := stand_in_path(self.project, f"{post.name}.ipynb"))
                drawer.config["include"] = [*drawer.config["include"], glob.escape(str(stand_in))]
                write_atomically(stand_in, jupyter.with_slots(post))
                file.abs_src_path = str(stand_in)
                self.framed.add(post.uri)

    def _open_library(self) -> None:
        self.library = Library(self.project, self.posts, self.sources.bib_files, self.memo)

    def _start_runs(self) -> dict[str, "Future[Run]"]:
        return self.runner.start(self.posts)

    def _hide(self, files: Files) -> None:
        hidden = [file for file in files if file.src_uri in self.hidden and not file.generated_by]
        for file in self.taken_out:
            # MkDocs can then say that a link leads to a page which is left out.
            if not files.get_file_from_path(file.src_uri):
                files.append(file)
                hidden.append(file)
        for file in hidden:
            file.inclusion = InclusionLevel.EXCLUDED
        if hidden and self.config.nav:
            gone = {file.src_uri for file in hidden}
            self.config["nav"] = nav_without(self.config.nav, gone) or []
        # A page that has become a draft is also in the old lists, feed and search.
        if self.dirty and any(os.path.exists(f.abs_dest_path) for f in hidden + self.taken_out):
            host.clean_directory(self.config.site_dir)

    def _wait(self, post: Post) -> Run | None:
        if (future := self.runs.get(post.name)) is None:
            return None if post.cells else Run()
        return future.result()

    def prepare(self, files: Files) -> None:
        """Once all addresses are known, convert the posts that wait for no run."""
        self.links.files = files
        for uri, finding in shared_addresses(files, self.sources.posts, self.config, self.project):
            self.sources.faults[uri] = (*self.sources.faults.get(uri, ()), finding)
            self.findings.append(finding)
        self.converter = Converter(self.config, files, self.memo)
        ready = [post for post in self.posts if post.in_blog and not post.cells]
        pages = ((files.get_file_from_path(post.uri), self._render(post, Run())) for post in ready)
        self.converter.prepare([(f.page, article.markdown) for f, article in pages if f and f.page])

    def _render(self, post: Post, run: Run | None, *problems: Finding) -> Article:
        if post.uri not in self.articles:
            faults = self.sources.faults.get(post.uri, ())
            if run and not run.failure and not post.ordinary:
                faults += tuple(unmatched_resources(post, self._can_publish))
            self.articles[post.uri] = self._article(post, run, (*faults, *problems))
        return self.articles[post.uri]

    def _article(self, post: Post, run: Run | None, faults: tuple[Finding, ...]) -> Article:
        stamp, seams = self._stamp(post, run), post.uri in self.framed
        return Renderer(post, run, stamp, self.library, self.typesetter, seams=seams).render(faults)

    def _stamp(self, post: Post, run: Run | None) -> Stamp | None:
        if run and not run.failure and (post.needs_record or post.all(Fence)):
            return self.stamps.read(post, run)
        return None

    def markdown(self, page: Page, markdown: str) -> str:
        post = self.sources.posts.get(page.file.src_uri)
        if post is None or post.uri in self.hidden:
            return markdown
        try:
            article = self._render(post, run := self._wait(post))
        except Fault as fault:
            article = self._render(post, run := None, *fault.findings)
        self.findings += [new for new in article.findings if new not in self.findings]
        if post.uri in self.framed:
            page.meta = {**post.meta}
        if article.notebook:
            page.meta["notebook"] = article.notebook
        self._publish(article)
        for name in run.made if run else ():
            self._publish_made(self.project.root / name)
        # MkDocs also takes "key: value" lines at the top of a page for its front matter.
        unread = post.ordinary and not post.meta and (page.meta or post.text.startswith("---"))
        return markdown if unread else article.markdown

    def _publish(self, article: Article) -> None:
        for uri, content in article.assets.items():
            if uri not in self.links.by_destination:
                self.links.add(File.generated(self.config, uri, content=content))

    def _publish_made(self, path: Path) -> None:
        """A file that a cell saved, after MkDocs had listed the folder."""
        uri = path.relative_to(self.project.docs).as_posix()
        if not self.links.files.get_file_from_path(uri) and self._can_publish(path):
            self.links.add(new_file(uri, self.config, self.links.by_destination))

    def _can_publish(self, path: Path) -> bool:
        uri, config = path.relative_to(self.project.docs).as_posix(), self.config
        if file := self.links.files.get_file_from_path(uri):
            is_source = file.is_documentation_page() and is_ours(uri, self.project)
            return file.inclusion.is_in_serve() and not is_source
        rules = filter(None, (config.exclude_docs, config.draft_docs))
        excluded = "/." in f"/{uri}" or any(rule.match_file(uri) for rule in rules)
        return not excluded and not uri.endswith(MARKDOWN) and path.is_file()

    def has(self, page: Page) -> bool:
        return page.file.src_uri in self.articles

    def content(self, page: Page, html: str) -> str:
        if (article := self.articles.get(page.file.src_uri)) is None:
            return html
        source = page.markdown or ""
        raw = article.fragments or may_hold_addresses(source) or not self.converter.is_whole(source)

        def finished(html: str) -> str:
            return self.links.rebase_raw(article.fill(html), page.file) if raw else html

        if article.uri in self.framed:
            Page.render(page, self.config, self.links.files)
            html = jupyter.weave(html, article.fill(page.content or ""), article)
            self._publish(article)
            content = self.links.rebase_raw(html, page.file)
        else:
            # The excerpt is cut from this, and has to know a caption or a speaker's note.
            html = article.fill(html, only_frames=True)
            content = finished(html)
        if article.fragments and page.present_anchor_ids is not None:
            page.present_anchor_ids.update(anchors(content))
        if is_deck(page.meta):
            # The theme puts them back into the slides alone.
            content, notes = take_notes(content)
            page.meta.setdefault("pp", {})["notes"] = notes
            if notes:
                html, source = take_notes(html)[0], escape(plain_text(content), quote=False)
        if getattr(page, "excerpt", None):
            self._summarise(page, html, content, finished)
        if self.other_plugins:
            page.markdown = readable(source, article)  # They may quote it, as in a feed.
        if picture := self.links.first_picture(content, page.file):
            page.meta.setdefault("thumbnail", picture.src_uri)
        return content

    def _summarise(self, page: Any, html: str, whole: str, finished: Callable[[str], str]) -> None:
        """Give one of the blog's posts its excerpt and its reading time."""
        settings = next(b.config for b in host.blogs(self.config) if page in b.blog.posts)
        above = finished(opening(html, settings.post_excerpt_separator))
        page.excerpt = CutExcerpt(page, above, self.config)
        if settings.post_readtime and not page.meta.get("readtime"):
            speed = settings.post_readtime_words_per_minute
            count = partial(reading_minutes, whole, speed)
            page.config.readtime = self.memo.keep(digest(f"minutes {speed} {whole}"), count)

    def add_finding(self, page: Page, finding: Finding) -> None:
        if finding not in self.findings:
            self.findings.append(finding)
            page.content = problem_html(finding) + (page.content or "")

    def _hold_back_private_files(self) -> None:
        project, pages = self.project, self.sources.posts
        private = uris_of(self.runner.written(pages.values()), project) | self.sources.with_drafts
        for draft in (pages[uri] for uri in self.hidden if uri in pages):
            private |= typed_links(draft) | uris_of(resource_files(draft), project)
        listed = [path for post in self.posts for path in resource_files(post)]
        for path in listed:
            self._publish_made(path)
        self.private.hold_back(self.links.files, private, uris_of(listed, project))

    def finish(self) -> None:
        self._hold_back_private_files()
        if self.findings and not self.serving:  # The build is about to stop.
            self.memo.save()
        self.runner.keep_only(list(self.sources.posts.values()))
        self.runner.files.save()
        cache.prune(self.project.cache / "stand-ins", self.stand_ins)
        posts = (post for post in self.sources.posts.values())
        stamps = (cache.entry_path(self.project, "checked", post.uri) for post in posts)
        cache.prune(self.project.cache / "checked", stamps)
