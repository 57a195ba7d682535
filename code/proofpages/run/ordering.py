"""Posts run side by side, yet one may read what another writes. The reader then runs again."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import PurePosixPath

from proofpages.findings import Fault
from proofpages.posts.post import Post
from proofpages.run.inputs.files import Files
from proofpages.run.inputs.kinds import LISTINGS, READS, WRITES, Input, Kind, changed
from proofpages.run.inputs.present import Present
from proofpages.run.model import Run
from proofpages.run.saved import shown_files, writer_of

_REMEDY = (
    "Give each post a file of its own, or move the shared work into a module that both import."
)


@dataclass
class Outcome:
    run: Run
    # When it ran, in nanoseconds. Both are 0 for a stored run.
    started: int = 0
    ended: int = 0
    # The files that it wrote and then read.
    read_back: set[str] = field(default_factory=set)

    def overlaps(self, other: "Outcome") -> bool:
        return self.started < other.ended and other.started < self.ended


def may_share_files(run: Run) -> bool:
    """Whether another post's run could matter to this one."""
    return bool(run.subjects(*WRITES, *READS, *LISTINGS))


def settle(
    outcomes: dict[Post, Outcome], files: Files, run_again: Callable[[Post], Outcome]
) -> dict[Post, Fault]:
    """Run posts again, one at a time, until each has seen what the others leave on disk.

    Returns a fault for each post where no order of running can bring that about.
    """
    faults: dict[Post, Fault] = {}
    reruns = Counter[Post]()
    for post in _Sharing(outcomes, Present(files)).raced():
        outcomes[post] = run_again(post)
    while True:
        sharing = _Sharing(outcomes, Present(files))
        due = {post: why for post, why in sharing.due() if post not in faults}
        if not due:
            return dict(sharing.clashes()) | faults
        # Writers first, so that a chain of posts takes one more run each.
        post = min(due, key=lambda post: len(due.keys() & sharing.sources[post].values()))
        name, other = due[post]
        if reruns[post] > len(sharing.sources[post]):
            problem = (
                f"this post and {other.name} keep changing files for each other, such as {name}"
            )
            faults[post] = Fault.at(writer_of(name, post).place, problem, _REMEDY)
        else:
            reruns[post] += 1
            outcomes[post] = run_again(post)


class _Sharing:
    """Who wrote and who read each file, as the runs now stand."""

    def __init__(self, outcomes: dict[Post, Outcome], present: Present) -> None:
        self.outcomes, self.present = outcomes, present
        self.writers: dict[str, list[Post]] = defaultdict(list)
        for post, outcome in outcomes.items():
            for name in outcome.run.subjects(*WRITES):
                self.writers[name].append(post)
        # For each post, the files of other posts that it used, and their writers.
        self.sources: dict[Post, dict[str, Post]] = defaultdict(dict)
        self.through: dict[Post, dict[Input, str]] = defaultdict(dict)
        for post, outcome in outcomes.items() if self.writers else ():
            # Leaving out its own keeps this quick for a post that unpacks a data set and lists it.
            theirs = {name for name, posts in self.writers.items() if set(posts) != {post}}
            for used in outcome.run.inputs if theirs else ():
                for name in self._written_among(used, post, theirs):
                    writer = next(other for other in self.writers[name] if other is not post)
                    self.sources[post][name], self.through[post][used] = writer, name

    @cached_property
    def _below(self) -> dict[str, list[str]]:
        """The written files under each folder, at any depth."""
        below = defaultdict(list)
        for name in self.writers:
            for folder in PurePosixPath(name).parents:
                below[str(folder)].append(name)
        return below

    def _written_among(self, used: Input, post: Post, written: set[str]) -> list[str]:
        """Those of the `written` files that this input is about."""
        project = self.present.project
        match used.kind:
            case Kind.FOLDER:
                return [name for name in self._below.get(used.subject, ()) if name in written]
            case Kind.GLOB:
                pattern = used.subject.replace("**/", "*")
                folder = PurePosixPath(re.split(r"[*?[]", pattern)[0] + "*").parent
                near = self._below.get(str(folder), ())
                return [name for name in near if name in written and fnmatchcase(name, pattern)]
            case Kind.DEPENDS:
                paths = self.present.depended_on(used.subject, post)
                return list(written & {project.name(project.root / path) for path in paths})
        return [used.subject] if used.kind in READS and used.subject in written else []

    def due(self) -> Iterator[tuple[Post, tuple[str, Post]]]:
        """The posts to run again, each with the file that is the reason and its other user."""
        for post, outcome in self.outcomes.items():
            shared = {used: outcome.run.inputs[used] for used in self.through[post]}
            for used in shared.keys() & changed(shared, self.present, post):
                name = self.through[post][used]
                yield post, (name, self.sources[post][name])
            for name, writer in self.sources[post].items():
                if self._is_not_as_left(name, writer):
                    yield writer, (name, post)

    def raced(self) -> list[Post]:
        """The posts that read a file of their own while another was writing it too."""
        return [
            post
            for post, outcome in self.outcomes.items()
            if any(
                other is not post and outcome.overlaps(self.outcomes[other])
                for name in outcome.read_back
                for other in self.writers.get(name, ())
            )
        ]

    def _is_not_as_left(self, name: str, writer: Post) -> bool:
        inputs = self.outcomes[writer].run.inputs
        writes = (Input(kind, name) for kind in WRITES if Input(kind, name) in inputs)
        return any(each.value(self.present, writer) != inputs[each] for each in writes)

    def clashes(self) -> Iterator[tuple[Post, Fault]]:
        """A page cannot show its own version of a file that another post saves too."""
        for post, outcome in self.outcomes.items():
            shared = [name for name in outcome.run.made if len(self.writers[name]) > 1]
            if not shared:
                continue
            for name in shown_files(self.present.project, post, outcome.run, names=shared):
                other = next(other for other in self.writers[name] if other is not post)
                problem = f"this post saves and shows {name}, and {other.name} overwrites it"
                yield post, Fault.at(writer_of(name, post).place, problem, _REMEDY)
