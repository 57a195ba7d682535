"""Has the server look for changes once the system reports one. On shared folders it never does."""

import os
from collections.abc import Callable
from contextlib import suppress

from watchdog import events
from watchdog.observers import Observer

from proofpages.posts.file_types import FORMS, form_of
from proofpages.project import Project
from proofpages.site.host import LiveReloadServer

_CHANGES = [events.FileModifiedEvent, events.FileMovedEvent]


def listen(server: LiveReloadServer, project: Project, wake: Callable[[], None]) -> None:
    """Call `wake` whenever a post or a module is saved."""

    def noticed(event: events.FileSystemEvent) -> None:
        path = os.fsdecode(event.dest_path or event.src_path)
        # A file that is gone or empty may be in the middle of a save, which needs no haste.
        with suppress(OSError):
            if form_of(path) in FORMS and os.path.getsize(path):
                wake()

    server.build_delay = 0.05  # the pause after which an editor's steps of saving count as over
    handler, observer = events.FileSystemEventHandler(), Observer()
    handler.on_any_event = noticed  # type: ignore[method-assign]
    observer.start()
    for folder in (project.docs, project.code):
        with suppress(OSError):
            observer.schedule(handler, str(folder), recursive=True, event_filter=_CHANGES)
