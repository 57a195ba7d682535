"""Prose and raw HTML: links, pictures, maths, and text that would now mean something else."""

import html
import re
from dataclasses import dataclass

from markdown_it.token import Token

from proofpages.adopt.jekyll import inline
from proofpages.adopt.jekyll.conversion import Conversion
from proofpages.adopt.jekyll.formulas import formula, literal, reference
from proofpages.adopt.jekyll.text import HELD, Text, unchecked_fence
from proofpages.findings import Place
from proofpages.html import plain_text, select, spliced, with_addresses
from proofpages.posts.attributes import read_attributes
from proofpages.posts.inline import ENVIRONMENTS
from proofpages.posts.model import Reference
from proofpages.posts.sentences import Dialect, read_words, split_target

# With no end, it would hide the rest of the page.
UNCLOSED = re.compile(r"<(?=!--|(?i:script|style|textarea)\b)")
_SIGNS = rf"{HELD.pattern}|\\[\\$`!]|[`$]|\\(?=begin\{{)|{UNCLOSED.pattern}"
SIGNS_IN_HTML = re.compile(rf"{_SIGNS}|~(?=~~)")
# These open a call-out, a tab or a heading for us. To kramdown they were text.
SIGNS_IN_PROSE = re.compile(rf'(?m){_SIGNS}|^(?:!(?=!!)|\?(?=\?\?)|=(?===[!+]* +")|#(?=#*+[^\s#]))')
INDENT = re.compile(r"(?<=\n)[ \t]+")
NEEDS_DISPLAY = re.compile(rf"\\(?:tag|label)\b|\\begin\{{{ENVIRONMENTS}\}}")
CROWDS = re.compile(r"[\w{$]")
# Marks an address that leads nowhere, until its attribute is found.
MISSING = "\ue006"


@dataclass
class Spans:
    text: Text
    to: Conversion
    in_html: bool = False
    # Indentation means nothing in HTML, and would hide formulas from a Markdown parser.
    unindent: bool = False

    def convert(self, start: int, end: int) -> str:
        """Returns this part of the text as our Markdown."""
        parts, done = [], start
        for token in inline.parse(self.text.content[start:end], in_html=self.in_html):
            first, last = (start + offset for offset in token.map or ())
            new = self._token(token, first, last)
            if new is not None:
                parts += [self._words(done, first), new]
                done = last
        return "".join([*parts, self._words(done, end)])

    def _token(self, token: Token, start: int, end: int) -> str | None:
        """What the token becomes, or None if it is only words."""
        typed, place = self.text.content[start:end], self.text.place(start)
        match token.type:
            case "code":
                code = self.text.released(typed)
                would_run = re.match(r"`+\s*\{\w+\}\s", code)
                return literal(code.strip("`")) if would_run else code
            case "dollar" | "display" | "bracket" | "round" | "doubled":
                return self._formula(token, start, end)
            case "tex_reference":
                return reference(typed, token.meta["target"], place, self.to)
            case "escaped":  # a bracket to kramdown, and the edge of a formula to us
                return f"&#{ord(typed[-1])};"
            case "cited":
                return f"[{self.convert(start + 1, end - 1)}]".replace("@", "&#64;")
            case "key":
                # `@name` is a citation only in a site that has a BibTeX file.
                (part,) = read_words(typed, place, Dialect(None))
                if isinstance(part, Reference) or self.to.links.site.has_bibtex:
                    return typed.replace("@", "&#64;")
            case "line_break":
                return "<br>"
            case "link" | "picture" | "span":
                return self._link(token, start, end)
            case "autolink":
                url = typed[1:-1]
                new = self.to.link(url, place)
                if new is None:
                    return literal(url)
                return typed if new == url else f"[{url}]({new})"
            case "defined":
                return self._definition(token.meta["head"], start, end)
            case "extension":
                return self._extension(token, start, end)
            case "attribute_list":
                self.to.anchors.add(read_attributes(typed)[0])
                return typed
            case "element":
                return self._element(typed, place)
            case "tag" if not UNCLOSED.match(typed):
                return self._relinked(typed, place)
        return None

    def _words(self, start: int, end: int) -> str:
        """Plain words, with each sign that would now mean something made harmless."""
        content, parts = self.text.content, []
        signs = SIGNS_IN_HTML if self.in_html else SIGNS_IN_PROSE
        for sign in signs.finditer(content, start, end):
            parts += [self._unindented(content[start : sign.start()]), self._sign(sign)]
            start = sign.end()
        return "".join([*parts, self._unindented(content[start:end])])

    def _unindented(self, words: str) -> str:
        return INDENT.sub("", words) if self.unindent else words

    def _sign(self, sign: re.Match[str]) -> str:
        if sign[1]:
            return self._held(int(sign[1]), *sign.span())
        if len(sign[0]) > 1:  # escaped already
            return sign[0]
        return "\\$" if sign[0] == "$" else f"&#{ord(sign[0])};"

    def _held(self, number: int, start: int, end: int) -> str:
        """A fence needs lines of its own, with a blank one on either side."""
        content, fence = self.text.content, unchecked_fence(*self.text.held[number])
        margin = "" if self.in_html else self.text.margin(start)
        before, after = self.text.around(start, end)
        line_start, line_end = start - len(before), end + len(after)
        text_above = line_start > 1 and content[line_start - 2] != "\n"
        text_below = content[line_end + 1 : line_end + 2] not in ("", "\n")
        breaks_above = 2 if before.strip(" \t>") else int(text_above or before != margin)
        breaks_below = 2 if after.strip() else int(text_below)
        lines = "\n" * breaks_above + fence + "\n" * breaks_below
        return lines.replace("\n", f"\n{margin}")

    def _formula(self, token: Token, start: int, end: int) -> str:
        content = self.text.content
        typed = content[start:end]
        tex = typed[3:-3] if token.type == "doubled" else token.meta["tex"]
        display = typed.startswith(("\\[", "\\\\[", "\\begin"))
        braces = ""
        if typed.startswith("$$"):
            braces = typed[len(tex) + 4 :]  # our parser takes `{#eq-x}` along
            # To kramdown, $$ within a sentence is an inline formula.
            before, after = self.text.around(start, end)
            in_sentence = before.strip(" \t>") or after.strip(" \t.,")
            display = self.in_html or not in_sentence or bool(NEEDS_DISPLAY.search(tex))
        if not tex.strip():
            return literal(typed)
        crowded = content[start - 1 : start].isalnum() or bool(CROWDS.match(content, end))
        tex, place = self.text.released(tex), self.text.place(start)
        return formula(tex, typed, place, self.to, display=display, crowded=crowded) + braces

    def _link(self, token: Token, start: int, end: int) -> str:
        opening = "![" if token.type == "picture" else "["
        words_start = start + len(opening)
        words_end = words_start + len(token.meta["words"])
        label, braces = self.convert(words_start, words_end), token.meta["attributes"]
        self.to.anchors.add(read_attributes(braces)[0])
        if not self.text.content.startswith("](", words_end, end):
            return f"{opening}{label}]{braces}"
        url, title = split_target(token.meta["target"])
        if not url:
            return label + braces
        new = self.to.link(url, self.text.place(start))
        if new is None:
            return f"{label}<!-- missing: {html.escape(url).replace('--', '-%2D')} -->{braces}"
        return f"{opening}{label}]({new.replace(' ', '%20')}{title}){braces}"

    def _definition(self, head: str, start: int, end: int) -> str:
        url, title = split_target(self.text.content[start + len(head) : end])
        if " " in url and not re.match(r"[./]|\w+://", url):
            # `[1]: A. Author, A title` is an entry in a list of sources.
            return f"&#91;{head[1:]}{self.convert(start + len(head), end)}"
        new = self.to.link(url, self.text.place(start)) or "#"
        return f"{head}{new.replace(' ', '%20')}{title}"

    def _extension(self, token: Token, start: int, end: int) -> str:
        typed, body = self.text.content[start:end], token.meta["body"]
        if token.meta["name"] == "nomarkdown":
            body_start = start + typed.index("}") + 1
            raw = Spans(self.text, self.to, in_html=True)
            return raw.convert(body_start, body_start + len(body))
        if token.meta["name"] == "options":
            remedy = "See that the new page looks right without it."
            self.to.report(self.text.place(start), f"`{typed}` was left out", remedy)
            return ""
        return f"<!--{self.text.released(body).replace('--', '- -')}-->"

    def _element(self, typed: str, place: Place) -> str:
        element, opening = self.text.released(self._relinked(typed, place)), typed.lower()
        if opening.startswith("<script"):
            self.to.report(
                place,
                "this script was copied as it is, and may need the old template's libraries",
                "Open the new page and see that it still works.",
            )
        if opening.startswith("<code") and not re.search(r"<\w", typed[1:]):
            return literal(plain_text(element))
        if opening.startswith("<pre"):
            return f'<div class="unchecked">\n{element}\n</div>'
        return element

    def _relinked(self, markup: str, place: Place) -> str:
        """`markup` with its new addresses. An attribute that leads nowhere is put out of use."""

        def linked(url: str) -> str:
            return self.to.link(url, place) or MISSING + url

        # Scripts that load pictures late keep the address in `data-src`.
        late = select(markup, "[data-src]:not([data-src=''])")
        markup = spliced(markup, [e.setting("data-src", linked(e.get("data-src"))) for e in late])
        markup, edits = with_addresses(markup, linked), []
        for element in select(markup, "*"):
            for name, at in element.places.items():
                value = element.get(name)
                if name == "id" or (element.tag, name) == ("a", "name"):
                    self.to.anchors.add(value)
                if MISSING not in value:
                    continue
                other_sizes = [size for size in value.split(", ") if MISSING not in size]
                if name == "srcset" and other_sizes:
                    edits.append(element.setting(name, ", ".join(other_sizes)))
                else:
                    edits.append((at.start_offset, at.start_offset, "data-missing-"))
        return spliced(markup, edits).replace(MISSING, "")
