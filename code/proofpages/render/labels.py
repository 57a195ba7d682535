"""The numbers of a post's figures, tables, equations and sections."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from string import ascii_lowercase

from proofpages.findings import Finding
from proofpages.posts import model
from proofpages.posts.model import FLOATS, KINDS, Cell, Float, Formula, Heading, Part, walk
from proofpages.posts.post import Post
from proofpages.render.maths.tex_dialect import rows

TEX_LABEL = re.compile(r"\\label\s*\{([^{}]+)\}")


@dataclass
class Labels:
    # From a label to its kind's word and its number.
    numbers: dict[str, tuple[str, str]] = field(default_factory=dict)
    sections: dict[Heading, str] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    # For the parts of a figure or table.
    letters: dict[str, str] = field(default_factory=dict)
    # The post's own words, by Quarto's keys such as `fig-title`.
    words: dict[str, str] = field(default_factory=dict)

    def name(self, label: str, *, captioned: bool = False) -> str:
        """Returns what opens the label's caption, such as "Figure 2:" or "(a)", or else ""."""
        if label in self.letters:
            return f"({self.letters[label]})"
        if label not in self.numbers:
            return ""
        kind = label.partition("-")[0]
        name = f"{self.words.get(f'{kind}-title', KINDS[kind])}\xa0{self.numbers[label][1]}"
        return name + self.words.get("title-delim", ":") * captioned


def labels_of(part: Part) -> list[str]:
    inside = TEX_LABEL.findall("".join(rows(part.tex))) if isinstance(part, Formula) else []
    return [label for label in (part.label, *inside) if label]


def _kinds_of(part: Part) -> Collection[str]:
    """The prefixes that give this part's label a number."""
    match part:
        case model.Callout():
            return model.CALLOUTS
        case model.Theorem():
            return model.THEOREMS
        case Cell():
            return ("fig", "tbl") if part.options.shows_output and part.options.eval else ()
        case Float() | model.Figure() | model.Table():
            return FLOATS
        case Heading():
            return KINDS
    return ()


class _Numbering:
    def __init__(self, post: Post) -> None:
        # They may be in Markdown's bold, which a caption's name is anyway.
        given = post.meta.get("crossref") or {}
        words = {key: str(word).replace("*", "") for key, word in given.items()}
        self.labels = Labels(words=words)
        self.counts = Counter[str]()
        self.first: dict[str, Part] = {}
        # The label of the outermost float that each part lies in.
        self.around: dict[Part, str] = {}

    def take(self, part: Part) -> None:
        if isinstance(part, Formula):
            for label in labels_of(part):
                self._give(part, label, "eq", _own_tag(part, label))
            return
        if isinstance(part, Cell):
            options = part.options
            if options.echo and options.include and options.lst_label.startswith("lst-"):
                self._give(part, options.lst_label, "lst")
        kind = part.label.partition("-")[0]
        if "-" not in part.label or kind not in _kinds_of(part):
            return
        if isinstance(part, Heading):
            self._give(part, part.label, "sec", self.labels.sections.get(part, ""))
        elif isinstance(part, Cell):
            self._take_outputs(part, kind)
        else:
            self._give(part, part.label, kind, whole=self.around.get(part, ""))
        if isinstance(part, Float) and part not in self.around:
            self.around |= dict.fromkeys(walk(part.inner), part.label)

    def _take_outputs(self, cell: Cell, kind: str) -> None:
        """As in Quarto, the outputs of `fig-x` are `fig-x-1`, `fig-x-2` and so on."""
        options, whole = cell.options, self.around.get(cell, "")
        count = len(options.listed_captions)
        if options.has_subcaptions or not count:
            self._give(cell, cell.label, kind, whole=whole)
        if options.has_subcaptions:
            # How many outputs there are is known only after the run.
            whole, count = cell.label, max(count, len(ascii_lowercase))
        for number in range(1, count + 1):
            self._give(cell, f"{cell.label}-{number}", kind, whole=whole)
        if first := self.labels.numbers.get(f"{cell.label}-1"):
            self.labels.numbers.setdefault(cell.label, first)

    def _give(self, part: Part, label: str, kind: str, own: str = "", whole: str = "") -> None:
        labels = self.labels
        if self.first.setdefault(label, part) is not part:
            problem = f"the label `{label}` is already used at {self.first[label].place}"
            labels.findings.append(Finding(part.place, problem, "Rename one of the two."))
            return
        if whole.startswith(f"{kind}-"):
            labels.letters[label] = letter = _letter(self.counts[whole])
            self.counts[whole] += 1
            own = f"{labels.numbers[whole][1]}\xa0({letter})"
        elif not own and kind != "sec":
            self.counts[kind] += 1
            own = str(self.counts[kind])
        word = labels.words.get(f"{kind}-prefix", KINDS[kind])
        labels.numbers[label] = word, own


def _letter(count: int) -> str:
    rounds, at = divmod(count, len(ascii_lowercase))
    return ascii_lowercase[at] * (rounds + 1)


def number(post: Post) -> Labels:
    """Returns the numbers of all that is labelled in the post."""
    numbering = _Numbering(post)
    headings = [h for h in post.all(Heading) if "unnumbered" not in h.attributes.classes]
    labelled = any(heading.label.startswith("sec-") for heading in headings)
    referred = "@sec-" in post.text or not post.ordinary
    if post.meta.get("number-sections", labelled and referred):
        levels = range(1 if post.in_blog else 2, (post.meta.get("number-depth") or 6) + 1)
        numbering.labels.sections = _section_numbers([h for h in headings if h.level in levels])
    for part in post.parts:
        if part.label or isinstance(part, Formula | Cell):
            numbering.take(part)
    return numbering.labels


def _own_tag(formula: Formula, label: str) -> str:
    """The author's own `\\tag` on the row that carries this label."""
    own = next((row for row in rows(formula.tex) if label in TEX_LABEL.findall(row)), formula.tex)
    tag = re.search(r"\\tag\*?\{([^{}]*)\}", own)
    return tag[1] if tag else ""


def _section_numbers(headings: list[Heading]) -> dict[Heading, str]:
    numbers = {}
    above: list[tuple[int, int]] = []  # the level and count of each open section
    for heading in headings:
        count = 0
        while above and above[-1][0] >= heading.level:
            count = above.pop()[1]
        above.append((heading.level, count + 1))
        numbers[heading] = ".".join(str(count) for _, count in above)
    return numbers
