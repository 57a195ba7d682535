"""Decides how the server meets a change: with a page ahead, a rebuild in a thread, or neither."""

import gc
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path

from proofpages.posts.file_types import FORMS, form_of
from proofpages.site.build import Build
from proofpages.site.host import LiveReloadServer, MkDocsConfig, has_unknown_plugins
from proofpages.site.serve.build import ServedBuild
from proofpages.site.serve.changes import Changes, only_file
from proofpages.site.serve.page_ahead import PageAhead, with_new_text
from proofpages.site.serve.rebuild import Rebuild
from proofpages.site.serve.watcher import state_of
from proofpages.site.speedups import wanted


class Builder:
    def __init__(
        self,
        server: LiveReloadServer,
        config: MkDocsConfig,
        newest: Callable[[], Build],
        ring: Callable[[], None],
    ) -> None:
        """`newest` gives the build that began last, and `ring` asks for another."""
        self.build, self.dirty = server.builder, newest().dirty
        self.newest, self.ring = newest, ring
        self.current: Rebuild | None = None
        # Always the same thread, or each would keep a build's worth of freed memory to itself.
        self.thread = ThreadPoolExecutor(1, "rebuild")
        self.working: list[Future[None]] = []
        self.settings = Path(config.config_file_path)
        # Whether the site and the newest build can take a page ahead.
        self.is_sound = True
        self.changes = Changes(server, config) if wanted("page-ahead") else None
        self.take_part(config)
        server.builder = self._rebuild

    def take_part(self, config: MkDocsConfig) -> None:
        """Join the build that begins, unless a plugin may need the main thread or edit late."""
        early = not (self.dirty or config.strict or has_unknown_plugins(config))
        early = early and wanted("page-order")
        # The next build is like this one only while the settings are the same.
        self.early_with = state_of(self.settings) if early else None
        if early and self.current:
            config.plugins["proofpages/rebuild"] = self.current

    def stop(self) -> None:
        if self.current:
            self.current.end()
        wait(self.working)

    def _rebuild(self) -> None:
        """Browsers reload when this returns."""
        last = self.current
        is_early = self.early_with and self.early_with == state_of(self.settings)
        changed = self.changes.take() if self.changes else set()
        is_one_post = is_early and sum(form_of(path) in FORMS for path in changed) == 1
        if is_one_post and last and not last.was_put_off:
            last.wait_for_pages()  # which is quicker than to begin again
        self.stop()
        self.current = rebuild = Rebuild()
        if is_early:
            self.working = [self.thread.submit(self._run, rebuild, changed)]
            rebuild.wait_for_pages()
        else:
            self._run(rebuild, set())

    def _run(self, rebuild: Rebuild, changed: set[Path]) -> None:
        ahead = self._page_ahead(changed) if self.is_sound else None
        if ahead:
            rebuild.put_off(ahead.is_current)
        rebuild.run(self.build)
        if not rebuild.has_begun:
            self.is_sound = bool(ahead)
            return
        self.is_sound = rebuild.has_read_all and not rebuild.failure
        if ahead and rebuild.outdated and not rebuild.has_read_all and not rebuild.failure:
            ahead.undo(self.newest().config)
            self.is_sound = True
        elif ahead and not rebuild.outdated and (rebuild.failure or not ahead.is_confirmed()):
            self.ring()
        # The build before is all cycles. It is collected once the browser has its page.
        threading.Timer(0.3, gc.collect).start()

    def _page_ahead(self, changed: set[Path]) -> PageAhead | None:
        """Writes the page of the post whose text is all that has changed, if there is one."""
        build = self.newest()
        # Whatever goes wrong here does so again in the rebuild, which reports it.
        with suppress(Exception, SystemExit):
            uri = only_file(changed, build)
            if uri and isinstance(build, ServedBuild) and (post := with_new_text(build, uri)):
                return PageAhead(build, post)
        return None
