"""Which inputs and values must stay out of what is published."""

import os
import re
import subprocess
from contextlib import suppress
from functools import cache, cached_property
from html import escape
from pathlib import Path
from urllib.parse import quote, urlsplit

from pathspec import GitIgnoreSpec

from proofpages.posts.post import Post
from proofpages.run.inputs.journal import Act, Seen
from proofpages.run.inputs.kinds import Input, Kind
from proofpages.run.inputs.present import AMBIENT, Present

_SECRET_WORD = re.compile(
    r"(?i)(?<![a-z])(secrets?|credentials?|pass(word|wd|phrase)?s?|pwd|tokens?|keys?|auth|pat|pem)"
    r"(?![a-z])|password|apikey|\.env$"
)
# What is larger is data, whose content nobody could guess from its digest.
_LARGEST_GUESSABLE = 65_536
_SHORTEST_SECRET = 6


class Privacy:
    """A digest gives a short secret away to anybody who can try guesses against it."""

    def __init__(self, present: Present) -> None:
        self.present, self.project = present, present.project
        self.rules = cache(_ignore_rules)

    def is_public(self, used: Input, post: Post) -> bool:
        """Whether a record may hold this input's subject and value."""
        present = self.present
        if used.kind is Kind.DEPENDS:  # The post names these itself, for other machines to compare.
            paths = map(Path, present.depended_on(used.subject, post))
            return not any(self._is_guessable(path) and self._looks_secret(path) for path in paths)
        path = present.path(used.subject)
        if os.path.isabs(used.subject):
            return False
        match used.kind:
            case Kind.EXISTS:
                return True
            # What git leaves out of a folder is missing on other machines.
            case Kind.FOLDER:
                return not any(map(self._is_ignored, map(Path, present.entries(used.subject))))
            case Kind.GLOB:
                return not any(map(self._is_ignored, map(Path, present.globbed(used.subject))))
            case Kind.NAMED | Kind.NEARBY:
                paths = map(Path, present.data_in(used.subject))
                return not any(self._is_ignored(p) or self._looks_secret(p) for p in paths)
        is_private = self._is_ignored(path) or self._looks_secret(path)
        return not (is_private and self._is_guessable(path))

    def _is_guessable(self, path: Path) -> bool:
        return os.path.isfile(path) and path.stat().st_size < _LARGEST_GUESSABLE

    def _looks_secret(self, path: Path) -> bool:
        name = self.project.name(path)
        is_suspect = "/." in f"/{name}" or bool(_SECRET_WORD.search(name))
        return is_suspect and name not in self._committed

    @cached_property
    def _committed(self) -> set[str]:
        """These are as public as the record itself, whatever their names."""
        with suppress(OSError):
            command = ["git", "ls-files", "-z"]
            listed = subprocess.run(command, cwd=self.project.root, capture_output=True).stdout
            return set(os.fsdecode(listed).split("\0"))
        return set()

    def _is_ignored(self, path: Path) -> bool:
        """By the nearest rule of git's that speaks of it, whether or not git is installed."""
        ending = "/" if os.path.isdir(path) else ""
        for folder in path.parents:
            rules = self.rules(folder)
            verdict = rules.check_file(path.relative_to(folder).as_posix() + ending).include
            if verdict is not None or os.path.exists(folder / ".git"):
                return bool(verdict) and self.project.name(path) not in self._committed
        return False


def _ignore_rules(folder: Path) -> GitIgnoreSpec:
    files = [folder / ".git/info/exclude", folder / ".gitignore"]
    texts = (file.read_text("utf-8-sig", "replace") for file in files if os.path.isfile(file))
    return GitIgnoreSpec.from_lines(line for text in texts for line in text.splitlines())


def is_secret_name(name: str) -> bool:
    """Whether a variable of this name is likely to hold a secret."""
    return bool(_SECRET_WORD.search(name))


def secret_values(seen: Seen, *, in_traceback: bool) -> set[str]:
    """The values of variables that no output may show, in each way that it might spell them.

    A traceback shows values by accident, so there every variable that the post read counts.
    """
    variables = [*os.environ.items(), *(line.split("=", 1) for line in seen[Act.SET_VARIABLE])]
    values = set()
    for name, value in variables:
        was_read = in_traceback and name in seen[Act.READ_VARIABLE]
        is_secret = (was_read and not AMBIENT.fullmatch(name)) or _SECRET_WORD.search(name)
        # SSH_KEY_FILE and the like hold a path, and MAX_TOKENS a number.
        is_plain = os.path.exists(value) or (value.isdigit() and "TOKENS" in name)
        if is_secret and not is_plain:
            values.add(value)
        elif "://" in value and "@" in value:
            values.add(urlsplit(value.replace("[", "").replace("]", "")).password or "")
    long = {value.strip() for value in values if len(value.strip()) >= _SHORTEST_SECRET}
    return {way for text in long for way in (text, quote(text, ""), escape(text), repr(text)[1:-1])}
