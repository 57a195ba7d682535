"""Makes harmless whatever the build or the gate would refuse, on the very line that it names."""

import re
from collections.abc import Callable

from markdown_it.token import Token

from proofpages.adopt.moving.documents import Document
from proofpages.adopt.moving.links import UNLINKED, with_links
from proofpages.findings import Fault, Finding, Place
from proofpages.html import spliced
from proofpages.posts.blocks import parse_blocks
from proofpages.posts.inline import nested_tokens
from proofpages.render.labels import TEX_LABEL
from proofpages.render.maths.typesetter import Typesetter

_FENCE = re.compile(r"([ \t>]*(?:`{3,}|~{3,}) *)\{+\s*\.?([\w+#-]*)(.*)")
_OPTION = re.compile(r"[ \t>]*(?:#|//|%%|--) ?\|( *)")
_FORMULAS = ("display", "bracket", "round", "dollar", "padded")
_SHORTCODE = re.compile(r"(?<!\{)\{\{<\s*([\w-]+).*?>\}\}")
# With these, a block's attributes decide whether readers may see it.
_GUARDS = re.compile(r"content-(hidden|visible)|\b(when|unless)-|\.hidden")
_SHOWING = ("echo", "include", "output")


class Mender:
    """Each mend keeps the count of lines, so that the places of other findings hold."""

    def __init__(self, document: Document, typesetter: Typesetter) -> None:
        self.document, self.typesetter = document, typesetter

    def mend(self, finding: Finding) -> str:
        """Returns what was done, as a sentence; or "" if nothing here can be."""
        self.finding, place = finding, finding.place
        self.subjects = re.findall(r"`([^`]+)`", finding.problem)
        self.number = max(place.cell - 1, 0)
        if self._dead_link():
            return UNLINKED
        if key := self._setting():
            return f"`{key}` is now turned off."
        if self.number >= len(self.document.cells):
            return ""
        self.lines = self.document.source(self.number).split("\n")
        self.at = min(place.line, len(self.lines)) - 1
        mends: list[Callable[[], str]] = [self._label, self._option]
        if self.document.cells[self.number]["cell_type"] != "code":
            mends += [self._shortcode, self._fence, self._block, self._footnote, self._words]
        for mend in mends:
            if done := mend():
                self.document.write(self.number, "\n".join(self.lines))
                return done
        return ""

    def _setting(self) -> str:
        key = self.document.key_at(self.finding.place)
        if self.finding.place.cell and self.finding.place.line == 1:
            # In a notebook, the theme knows the cell and not the line.
            meta = self.document.meta
            holders = (k for k in meta if any(x == k or x in str(meta[k]) for x in self.subjects))
            key = "" if self.number else str(next(holders, ""))
        if key == "execute":
            return self._default_option()
        # Without these, a draft would be published, or the post would have no place in the blog.
        is_needed = key in ("draft", "date")
        return key if key and not is_needed and self.document.disable(key) else ""

    def _default_option(self) -> str:
        options = self.document.meta["execute"]
        if not isinstance(options, dict):
            return ""
        named = [name for name in self.subjects if name in options and name != "enabled"]
        if named:
            rest = {key: value for key, value in options.items() if key != named[0]}
            self.document.set(
                "execute", rest | {key: False for key in named[:1] if key in _SHOWING}
            )
        return "".join(named[:1])

    def _dead_link(self) -> bool:
        if not self.finding.problem.startswith("the link `"):
            return False
        address, before = self.subjects[0], self.document.text
        anchor = address.partition("#")[2]

        def lead(typed: str) -> str | None:
            path, _, name = typed.partition("#")
            if "://" in typed:
                return typed
            if anchor:
                return (path or None) if name == anchor else typed
            return None if path and path.rpartition("/")[2] == address.rpartition("/")[2] else typed

        self.document.edit_prose("", lambda text, _: with_links(text, lead))
        return self.document.text != before

    def _label(self) -> str:
        if "is already used" not in self.finding.problem or not self.subjects:
            return ""
        label, new = self.subjects[0], f"{self.subjects[0]}-{self.number}-{self.at + 1}"
        given = re.compile(rf"(#|\\label\{{|label: *){re.escape(label)}(?![\w-])")
        for at in range(self.at, len(self.lines)):
            self.lines[at], count = given.subn(rf"\g<1>{new}", self.lines[at], count=1)
            if count:
                return f"This one is now `{new}`."
        return ""

    def _option(self) -> str:
        if not (option := _OPTION.match(self.lines[self.at])):
            return ""
        typed, self.lines[self.at] = self.lines[self.at].strip(), ""
        for below in range(self.at + 1, len(self.lines)):
            more = _OPTION.match(self.lines[below])
            if not more or len(more[1]) <= len(option[1]):
                break
            self.lines[below] = ""
        if switch := re.match(rf"(\W*(?:{'|'.join(_SHOWING)}))\s*[:=]", typed):
            self.lines[self.at] = f"{option[0].partition(typed[0])[0]}{switch[1]}: false"
            return f"The line `{typed}` now says false, so that nothing shows by mistake."
        return f"The line `{typed}` was removed."

    def _shortcode(self) -> str:
        def commented(found: re.Match[str]) -> str:
            is_meant = found[1] in self.subjects or any(x in found[0] for x in self.subjects)
            if self.subjects and not is_meant:
                return found[0]
            if re.search(r"\]\([^()\s]*$", before[: found.start()]):
                return ""  # A comment would spoil the address.
            return f"<!-- was: {found[0][3:-3].strip().replace('--', '- -')} -->"

        before = self.lines[self.at]
        self.lines[self.at] = _SHORTCODE.sub(commented, before)
        return "It no longer shows." if self.lines[self.at] != before else ""

    def _fence(self) -> str:
        if not (fence := _FENCE.match(self.lines[self.at])):
            return ""
        self.lines[self.at] = fence[1] + (fence[2] or "text")
        below = self.lines[self.at + 1 : self.at + 30]
        options = [line for line in below if _OPTION.match(line)]
        if re.search(r"(?i)(echo|include) *[:=] *(false|f\b)", "\n".join([fence[3], *options])):
            # Readers never saw this code, and Quarto leaves out a block of this class.
            self.lines[self.at] = f"{fence[1]}{{.{fence[2] or 'text'} .content-hidden}}"
            return "It is now hidden, as its code was before."
        return "It is now shown as plain code."

    def _block(self) -> str:
        line = self.lines[self.at]
        colons = re.match(r"[ \t>]*:{3,}", line)
        if not colons or _GUARDS.search(line):
            return ""
        plain = f"{colons[0]} {{.was-unknown}}"
        if "never closed" in self.finding.problem or not line[colons.end() :].strip(" :"):
            plain = ""
        self.lines[self.at] = plain if plain != line else ""
        return f"The line `{line.strip()}` was taken out, and what it held stays."

    def _footnote(self) -> str:
        """Pandoc leaves out a note that nothing refers to."""
        line = self.lines[self.at]
        if "nothing refers" not in self.finding.problem or not line.lstrip().startswith("[^"):
            return ""
        end = self.at
        while end + 1 < len(self.lines) and re.match(r"(?!\[\^)\s*\S", self.lines[end + 1]):
            end += 1
        self.lines[self.at] = "<!-- " + line.replace("[^", "[", 1)
        self.lines[end] += " -->"
        return "It is now a comment."

    def _words(self) -> str:
        """Formulas, mentions and inline values."""
        spans = (token.map for token in parse_blocks("\n".join(self.lines)) if token.map)
        around = [span for span in spans if span[0] <= self.at < span[1]]
        if not around:
            return ""
        first, last = around[-1]
        text = "\n".join(self.lines[first:last])
        edits = []
        for start, end, token in nested_tokens(text):
            lines = range(text.count("\n", 0, start), text.count("\n", 0, end) + 1)
            if self.at - first in lines and (new := self._harmless(token, text[start:end])):
                edits.append((start, end, new))
        self.lines[first:last] = spliced(text, edits).split("\n")
        return "It is now shown as it was typed." if edits else ""

    def _harmless(self, token: Token, typed: str) -> str:
        is_named = any(subject in typed for subject in self.subjects)
        if token.type == "unclosed" and token.meta["opening"] in self.subjects:
            return "\\"  # The token covers no text, so this comes before the sign.
        if token.type in ("key", "cited") and is_named:
            return re.sub(r"(?<!\\)@", r"\\@", typed)
        if token.type == "tex_reference" and is_named:
            return f"`{typed}`"
        if token.type == "code" and is_named and typed.startswith("`{"):
            return re.sub(r"\{\w+\}\s*", "", typed, count=1)
        if token.type in _FORMULAS and (is_named or self._fails(token, typed)):
            return f"`` {typed} ``".replace("\n\n", "\n.\n")
        return ""

    def _fails(self, token: Token, typed: str) -> bool:
        tex = TEX_LABEL.sub("", token.meta.get("tex", typed[1:-1]))
        is_display = token.type in ("display", "bracket")
        try:
            self.typesetter.typeset(tex, display=is_display, place=Place(""), macros={})
        except Fault:
            return True
        return False
