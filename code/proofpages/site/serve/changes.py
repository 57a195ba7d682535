"""Which files have changed since the last rebuild. MkDocs says only that some have."""

import os
from pathlib import Path

from watchdog.events import FileSystemEvent, FileSystemEventHandler

from proofpages.posts.resources import is_litter
from proofpages.site.build import Build
from proofpages.site.host import LiveReloadServer, MkDocsConfig


class Changes(FileSystemEventHandler):
    def __init__(self, server: LiveReloadServer, config: MkDocsConfig) -> None:
        self.paths: list[Path] = []
        for path in config.watch:  # MkDocs would add these only later.
            server.watch(path)
        for emitter in server.observer.emitters:
            server.observer.add_handler_for_watch(self, emitter.watch)

    def on_any_event(self, event: FileSystemEvent) -> None:
        if not event.is_directory:
            self.paths += [Path(os.fsdecode(p)) for p in (event.src_path, event.dest_path) if p]

    def take(self) -> set[Path]:
        """Returns the files that have changed since the last call."""
        return {self.paths.pop() for _ in range(len(self.paths))}


def only_file(paths: set[Path], build: Build) -> str | None:
    """Returns the path from the docs folder of the one file that counts, if there is just one."""
    docs = os.path.abspath(build.config.docs_dir)
    if not all(path.is_relative_to(docs) for path in paths):
        return None
    uris = [path.relative_to(docs).as_posix() for path in paths]
    uris = [uri for uri in uris if not _is_left_by_an_editor(uri, build)]
    return uris[0] if len(uris) == 1 else None


def _is_left_by_an_editor(uri: str, build: Build) -> bool:
    """Whether no page can show this file: a backup, a swap file, or one that came and went."""
    path = build.project.docs / uri
    if is_litter(path) or "/." in f"/{uri}":
        return True
    return uri not in build.links.files.src_uris and not path.exists()
