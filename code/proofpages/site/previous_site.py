"""Moves the last site aside before MkDocs would delete it, and puts it back if the build fails.

The next build deletes it, in a thread: a thousand pages take a second.
"""

import functools
import shutil
import tempfile
import threading
from pathlib import Path
from typing import Any

from proofpages.disk import digest
from proofpages.site.host import BasePlugin, clean_directory, event_priority


@functools.cache
def _beside_served() -> tempfile.TemporaryDirectory[str]:
    """On the disk of a server's site, which is often not the project's. It goes at the exit."""
    return tempfile.TemporaryDirectory(prefix="proofpages-", ignore_cleanup_errors=True)


class PreviousSite(BasePlugin):
    def __init__(self, site: Path, cache: Path, *, serving: bool) -> None:
        self.site, self.serving = site, serving
        self.store = cache / "old-site" / digest(str(site))
        if serving:
            self.store = Path(_beside_served().name)
        self.older = list(self.store.glob("*"))
        self.deleting = threading.Thread(target=self._delete_older)
        self.aside: Path | None = None
        self.all_moved = self.built = False

    def _delete_older(self) -> None:
        for folder in self.older:
            shutil.rmtree(folder, ignore_errors=True)

    # The last moment before MkDocs deletes the same entries: all that are not hidden.
    @event_priority(-100)
    def on_pre_build(self, **_: Any) -> None:
        self.built = False
        entries = [] if self.all_moved else list(self.site.glob("[!.]*"))
        if entries:
            self.store.mkdir(parents=True, exist_ok=True)
            self.aside = Path(tempfile.mkdtemp(dir=self.store))
            for path in entries:
                shutil.move(path, self.aside)
        self.all_moved = True

    # After the posts are converted and indexed: workers are forked only while there are no threads.
    @event_priority(-110)
    def on_env(self, env: Any, /, **_: Any) -> None:
        if self.deleting.ident is None:
            self.deleting.start()

    @event_priority(-200)
    def on_post_build(self, **_: Any) -> None:
        self.deleting.join()
        self.built = True

    @event_priority(100)
    def on_build_error(self, **_: Any) -> None:
        self.built = False  # `--strict` fails a build after its last event.

    def on_shutdown(self) -> None:
        if not self.built and not self.serving:
            self.put_back()

    def put_back(self) -> None:
        """Make the last site the site again."""
        if not self.aside:
            return
        if self.all_moved:
            clean_directory(str(self.site))
        for path in self.aside.iterdir():
            if not (self.site / path.name).exists():
                shutil.move(path, self.site)
