"""The MkDocs plugin: only the order of events lives here."""

import gc
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any

import proofpages.site.speedups.garbage  # noqa: F401
from proofpages.findings import Fault
from proofpages.run.model import Run
from proofpages.run.runner import Runner
from proofpages.site import host, theme
from proofpages.site.authors import check_authors_files
from proofpages.site.build import Build
from proofpages.site.config import Settings, add_extensions, project_of
from proofpages.site.host import CombinedEvent, Files, MkDocsConfig, Page, event_priority
from proofpages.site.page_files import StandIns
from proofpages.site.previous_site import PreviousSite
from proofpages.site.serve.watcher import Watcher
from proofpages.site.speedups.plugin import Speedups
from proofpages.site.theme.frontmatter import findings_left

if TYPE_CHECKING:
    from proofpages.site.serve.builder import Builder


class ProofpagesPlugin(host.BasePlugin[Settings]):
    def __init__(self) -> None:
        self.serving = False
        self.dirty = True  # until MkDocs says otherwise
        self.runner: Runner | None = None
        self.watcher: Watcher | None = None
        self.builder: Builder | None = None
        self.build: Build
        self.added: list[str] = []
        # Set by the gate, which has run the posts itself and reports the findings.
        self.given: dict[str, Future[Run]] | None = None

    # Having this event makes MkDocs keep the plugin, and so the warm kernels, between rebuilds.
    def on_startup(self, *, command: str, dirty: bool) -> None:
        self.serving, self.dirty = command == "serve", dirty

    # Before plugins that read the theme or the Markdown extensions.
    @event_priority(100)
    def on_config(self, config: MkDocsConfig) -> None:
        self.added = add_extensions(config)
        # A plugin for translations builds again with the same settings, for each language.
        is_first = "proofpages/assets" not in config.plugins
        theme.install(config)
        if not config.repo_url and "://" not in (config.edit_uri or ""):
            config.edit_uri = None  # It would make a dead link, and a warning, on every page.
        project = project_of(config)
        try:
            check_authors_files(config, project)
        except Fault as fault:
            raise host.PluginError(str(fault)) from None
        if self.runner and self.runner.project != project:
            self._close()
        self.runner = self.runner or Runner(project, serving=self.serving)
        self.build = self._new_build(config, self.runner)
        if is_first:
            config.plugins["proofpages/stand-ins"] = StandIns()
            if not self.dirty:
                previous = PreviousSite(project.site, project.cache, serving=self.serving)
                config.plugins["proofpages/previous-site"] = previous
            config.plugins["proofpages/speedups"] = Speedups(self, config)
        if self.builder:
            self.builder.take_part(config)

    def _new_build(self, config: MkDocsConfig, runner: Runner) -> Build:
        if not self.serving:
            return Build(config, runner, serving=False, dirty=self.dirty)
        # A plain build with nothing to run never imports Jupyter.
        from proofpages.site.serve.build import ServedBuild

        before = getattr(self, "build", None)
        build = ServedBuild(config, runner, serving=True, dirty=self.dirty, before=before)
        self.watcher = self.watcher or Watcher(runner.files)
        build.previews.on_news = self.watcher.ring
        return build

    # After mkdocs-jupyter has claimed files (0), before the blog plugin looks for posts (-50).
    @event_priority(-25)
    def _read(self, files: Files, /, *, config: MkDocsConfig) -> None:
        self.build.read(files)

    # Once the blog plugin has decided which posts are drafts, and given the rest their addresses.
    @event_priority(-75)
    def _start(self, files: Files, /, *, config: MkDocsConfig) -> None:
        self.build.start(files, self.given)

    on_files = CombinedEvent(_read, _start)

    # Last, when the blog plugin has settled which pages the site includes.
    @event_priority(-100)
    def on_nav(self, nav: Any, /, *, config: MkDocsConfig, files: Files) -> None:
        self.build.nav = nav
        self.build.prepare(files)

    # First, so that other plugins work on the post's text and not on its stand-in's.
    @event_priority(200)
    def _text(self, markdown: str, /, *, page: Page, config: MkDocsConfig, files: Files) -> str:
        # Material looks for the excerpt's end here, and not in what the event passes on.
        page.markdown = self.build.markdown(page, markdown)
        return page.markdown

    # Last, when the theme has given each list of posts its title.
    @event_priority(-100)
    def _convert(self, markdown: str, /, *, page: Page, config: MkDocsConfig, files: Files) -> None:
        post = self.build.sources.posts.get(page.file.src_uri)
        if post and not post.in_blog and post.form == ".md" and "sane_lists" in self.added:
            # It suits lists as we lay them out for posts, and would garble some others.
            self.build.converter.leave_out("sane_lists", page)
        else:
            self.build.converter.take_over(page)

    on_page_markdown = CombinedEvent(_text, _convert)

    @event_priority(200)
    def on_page_content(self, html: str, /, *, page: Page, **_: Any) -> str:
        return self.build.content(page, html)

    # Once every page has been read and the theme has seen it (110), all findings are in.
    @event_priority(105)
    def on_env(self, env: Any, /, *, config: MkDocsConfig, files: Files) -> None:
        self.build.env = env
        for page, finding in findings_left(files):
            self.build.add_finding(page, finding)
        self.build.finish()
        if self.watcher:
            self.watcher.follow(self.build.posts, self.build.runs)
        if self.build.findings and not self.serving and self.given is None:
            raise host.PluginError("\n\n".join(map(str, self.build.findings)))

    # Last, since other plugins may name the server's own builder to it.
    @event_priority(-100)
    def on_serve(self, server: Any, /, *, config: MkDocsConfig, builder: Any) -> None:
        from proofpages.site.serve.builder import Builder
        from proofpages.site.serve.requests import Answering

        if not self.watcher:  # `serve --clean` calls itself a build.
            self.watcher = Watcher(self.build.runner.files)
            self.watcher.follow(self.build.posts, self.build.runs)
        gc.freeze()  # MkDocs keeps its first build, so no collection need look at it.
        self.watcher.start(server)
        if self.runner:
            self.runner.warm_up(self.build.posts)
        self.builder = Builder(server, config, lambda: self.build, self.watcher.ring)
        Answering(server, self.builder)

    def on_post_build(self, *, config: MkDocsConfig) -> None:
        self.build.memo.save()
        if not self.serving:
            self._close()

    def on_build_error(self, *, error: Exception) -> None:
        if not self.serving:
            self._close()
        if isinstance(error, OSError) and error.errno:
            remedy = "Check that the disk has room, and that you may read and write there."
            host.log.error("%s: %s. %s", error.filename or "site", error.strerror, remedy)
            raise host.Abort("The site was not built.") from None

    # First, while a rebuild that is under way still has the other plugins' folders.
    @event_priority(100)
    def on_shutdown(self) -> None:
        if self.builder:
            self.builder.stop()
        self._close()

    def _close(self) -> None:
        if self.runner:
            self.runner.close()
        self.runner = None
