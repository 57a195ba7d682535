"""The kinds of thing that a run can use, and what each means to a record and a frozen post."""

from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

from proofpages.posts.post import Post
from proofpages.run.inputs import present as now
from proofpages.run.inputs.present import Present


class Recorded(Enum):
    """Whether a record, which is public, may hold an input."""

    ALWAYS = auto()
    IF_PUBLIC = auto()
    # Only that the variables were set, and nothing of their values.
    WHETHER_SET = auto()
    # It says something about one machine, and nothing about the post.
    NEVER = auto()


class Frozen(Enum):
    """What a change means to a frozen post."""

    NOTHING = auto()
    OUTDATES = auto()
    # Its data may be on no machine but the author's.
    OUTDATES_IF_PRESENT = auto()


_ALWAYS, _PUBLIC, _SET, _NEVER = Recorded
_FREE, _CODE, _DATA = Frozen


class Kind(Enum):
    """Each has its name in a record, its value, its two rules, and the words for a change."""

    PYTHON = "python", now.python, _ALWAYS, _FREE, "Python's version changed"
    PACKAGE = "package", now.package, _ALWAYS, _FREE, "the version of {} changed"
    IMPORT = "import", now.origin, _ALWAYS, _FREE, "what `import {name}` finds changed"
    MODULE = "module", now.module, _PUBLIC, _CODE, "{} changed"
    SCRIPT = "script", now.file, _PUBLIC, _CODE, "{} changed"
    FILE = "file", now.file, _PUBLIC, _DATA, "{} changed"
    DATABASE = "database", now.database, _PUBLIC, _DATA, "{} changed"
    SIZE = "size", now.size, _PUBLIC, _DATA, "the size of {} changed"
    EXISTS = "exists", now.existence, _PUBLIC, _FREE, "{} appeared or went"
    FOLDER = "folder", now.folder, _PUBLIC, _DATA, "the folder {} changed"
    GLOB = "glob", now.matches, _PUBLIC, _DATA, "the files that match {} changed"
    DEPENDS = "depends", now.depends, _PUBLIC, _DATA, "{}, which it depends on, changed"
    # Without the tracer: a folder that the code names, and one that it may use unnamed.
    NAMED = "named", now.data, _PUBLIC, _DATA, "{}, which native code may read, changed"
    NEARBY = "nearby", now.data, _PUBLIC, _FREE, "{}, which native code may read, changed"
    SETTING = "setting", now.file, _NEVER, _FREE, "{} changed"
    VARIABLE = "env", now.variable, _SET, _FREE, "the environment variable {} changed"
    SETTINGS = "settings", now.settings, _SET, _FREE, "a variable of one of its packages changed"
    ENVIRONMENT = "environment", now.environment, _SET, _FREE, "the environment changed"
    # What it wrote in the docs folder, and what it wrote elsewhere.
    MADE = "made", now.file, _PUBLIC, _FREE, "{}, which it wrote, is gone or replaced"
    WROTE = "wrote", now.file, _NEVER, _FREE, "{}, which it wrote, is gone or replaced"
    # The result of a kept function, which has inputs of its own.
    KEPT = "kept", now.kept, _ALWAYS, _CODE, "what its kept result {} rests on changed"
    # A program, the network or the date. Nothing can tell whether these have changed.
    UNSEEN = "unseen", now.unseen, _ALWAYS, _FREE, "it uses {}"
    # Stands in a record for all that the record may not hold.
    WITHHELD = "withheld", now.withheld, _ALWAYS, _FREE, "it uses what a record does not hold"

    def __init__(
        self,
        word: str,
        valued: Callable[[Present, str, Post], str],
        recorded: Recorded,
        frozen: Frozen,
        change: str,
    ) -> None:
        self.word, self.valued, self.change = word, valued, change
        self.recorded, self.frozen = recorded, frozen


_BY_WORD = {kind.word: kind for kind in Kind}
# The subject of these is one file.
READS = (Kind.MODULE, Kind.SCRIPT, Kind.FILE, Kind.DATABASE, Kind.SIZE, Kind.EXISTS, Kind.SETTING)
WRITES = (Kind.MADE, Kind.WROTE)
# The subject of these names several.
LISTINGS = (Kind.FOLDER, Kind.GLOB, Kind.DEPENDS, Kind.NAMED, Kind.NEARBY)


class Input(NamedTuple):
    """One thing that a run used. A path in its subject starts from the project's root."""

    kind: Kind
    subject: str = ""

    @classmethod
    def parse(cls, key: str) -> "Input":
        """The input that a record names. A kind that is no longer known counts as changed."""
        word, _, subject = key.partition(":")
        return cls(_BY_WORD[word], subject) if word in _BY_WORD else cls(Kind.WITHHELD)

    def __str__(self) -> str:
        return f"{self.kind.word}:{self.subject}"

    def value(self, present: Present, post: Post) -> str:
        """A short text that changes whenever the input does."""
        key = (self, post.name if self.kind is Kind.DEPENDS else "")
        if key not in present.values:
            present.values[key] = self.kind.valued(present, self.subject, post)
        return present.values[key]

    @property
    def change(self) -> str:
        """That it changed, in words."""
        return self.kind.change.format(self.subject, name=self.subject.rpartition("/")[2])


Inputs = dict[Input, str]


def declared(post: Post) -> list[Input]:
    """The inputs that the post's front matter names."""
    return [Input(Kind.DEPENDS, pattern) for pattern in post.meta.get("depends", [])]


def changed(inputs: Inputs, present: Present, post: Post) -> list[Input]:
    """Those whose value is no longer as in `inputs`. What the post wrote is left out."""
    used = [each for each in {*inputs, *declared(post)} if each.kind not in WRITES]
    return sorted((each for each in used if each.value(present, post) != inputs.get(each)), key=str)
