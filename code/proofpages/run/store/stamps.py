"""What a passing check established about one exact version of a post."""

import json
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from datetime import date
from functools import cached_property
from pathlib import Path

from proofpages.disk import digest, write_atomically
from proofpages.posts.post import Post
from proofpages.run.inputs.files import Files
from proofpages.run.model import Run
from proofpages.run.saved import shown_files
from proofpages.run.store.cache import entry_path
from proofpages.run.store.encoding import checksum
from proofpages.run.store.records import record_path

# How long after a check a build still counts as coming straight after it.
_STRAIGHT_AFTER = 3600


@dataclass
class Stamp:
    passed: int
    # The tests that run each listing.
    tests: dict[str, list[str]]
    # False for a frozen post that was taken from its record.
    ran: bool
    versions: dict[str, str]
    # False for a frozen post or a kept result whose data was not all there to be compared.
    saw_all_inputs: bool = True
    # The kinds of thing that were allowed to differ from the record.
    varies: list[str] = field(default_factory=list)
    # The function behind each kept result, and whether the check computed them again.
    kept: list[str] = field(default_factory=list)
    computed_kept: bool = False
    # The commit whose record stood in for a run, under `check --since`.
    unaffected_since: str = ""


class Stamps:
    def __init__(self, files: Files) -> None:
        self.files, self.project = files, files.project

    @cached_property
    def code_and_tests(self) -> str:
        project = self.project
        paths = [
            *self.files.walk(project.code),
            *self.files.walk(project.tests),
            str(project.tests),
        ]
        return digest(repr([(project.name(Path(p)), self.files.digest(p)) for p in paths]))

    def _key(self, post: Post, run: Run) -> str:
        record = self.files.digest(record_path(self.project, post.uri))
        shown = shown_files(self.project, post, run)
        made = [self.files.digest(self.project.root / name) for name in shown]
        results = [checksum(run), made, run.versions]
        return digest(repr([post.text, results, record, self.code_and_tests]))

    def read(self, post: Post, run: Run) -> Stamp | None:
        with suppress(OSError, ValueError, KeyError, TypeError):
            stored = json.loads(entry_path(self.project, "checked", post.uri).read_bytes())
            return Stamp(**stored[self._key(post, run)])
        return None

    def write(self, post: Post, run: Run, stamp: Stamp) -> None:
        stored = json.dumps({self._key(post, run): asdict(stamp)})
        write_atomically(entry_path(self.project, "checked", post.uri), stored.encode())

    def withdraw(self, post: Post) -> None:
        for kind in ("checked", "just-checked"):
            entry_path(self.project, kind, post.uri).unlink(missing_ok=True)

    def offer_to_build(self, post: Post, run: Run) -> None:
        """Let the next build publish this run, although not all of its inputs can be known."""
        offer = f"{checksum(run)} {date.today()}"
        write_atomically(entry_path(self.project, "just-checked", post.uri), offer.encode())

    def is_offered(self, post: Post, run: Run, *, use_up: bool) -> bool:
        path = entry_path(self.project, "just-checked", post.uri)
        with suppress(OSError):
            offer, age = path.read_text(), time.time() - path.stat().st_mtime
            if use_up:
                path.unlink()
            return offer == f"{checksum(run)} {date.today()}" and age < _STRAIGHT_AFTER
        return False
