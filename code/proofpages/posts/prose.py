"""Markdown's blocks as a tree, laid out so that Python-Markdown will read them as Jupyter does.

It wants a blank line before a list or table, and four spaces for each level of nesting.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from markdown_it.token import Token

from proofpages.findings import Fault, Finding, Place
from proofpages.html import Balance
from proofpages.posts import model
from proofpages.posts.attributes import BRACED, read_attributes
from proofpages.posts.blocks import parse_blocks
from proofpages.posts.cells import read_fence
from proofpages.posts.definitions import line_block
from proofpages.posts.dialect import Dialect
from proofpages.posts.divs import Colons, Unread, nest
from proofpages.posts.frontmatter import split_front_matter
from proofpages.posts.html_blocks import html_title, open_to_markdown, tags_left_open
from proofpages.posts.looks import note_unstyled
from proofpages.posts.model import Container, Heading, Html, Paragraph, Part, Raw, Table
from proofpages.posts.pictures import as_figure, refuse_unread_attributes
from proofpages.posts.sentences import read_sentence, read_words
from proofpages.posts.shortcodes import PAGE_BREAK, included_name
from proofpages.posts.tables import (
    GRID_BORDER,
    grid_table,
    pipe_table,
    take_caption,
    with_even_rule,
)

_HEADING = re.compile(rf"(.*?)(?: #+)? ?(?<![\])])({BRACED})?")
_PAGE_BREAK = re.compile(r"\\(newpage|pagebreak|clearpage)(\{\})?\s*")
_DASHED_COLUMNS = re.compile(r"-{3,}( +-{3,})+ *")
_LETTERED_LIST = re.compile(r"(\(?[aAiI#]\)|[ai#]\.|\(@\w*\)) ")


def read_prose(text: str, place: Place, dialect: Dialect) -> list[Part]:
    """Returns the blocks of a whole text, or raises with all that is wrong in it."""
    blocks = nest(read_blocks(text, place, dialect), dialect)
    if dialect.options and (faults := faults_in(model.walk(blocks))):
        raise Fault(*faults)
    return blocks


def faults_in(parts: list[Part]) -> list[Finding]:
    """Returns what is wrong with these parts, each finding once."""
    return list(dict.fromkeys(finding for part in parts for finding in part.faults))


def read_blocks(text: str, place: Place, dialect: Dialect) -> list[Part]:
    """Returns the blocks of one of a notebook's cells, for `nest` to join with the others'."""
    reader = _Reader(text, place, dialect)
    blocks = reader.blocks("", 0)
    if blocks:
        blocks[0].spaced = True
    if reader.opens_html and (closing := reader.balance.closing()):
        blocks.append(Raw(place.down(text.count("\n")), closing))
    return blocks


class _Reader:
    def __init__(self, text: str, place: Place, dialect: Dialect) -> None:
        self.place, self.dialect, self.lines = place, dialect, text.split("\n")
        tokens = parse_blocks(text)
        self.tokens: Iterator[Token] = iter(tokens)
        self.balance = Balance()
        self.opens_item = False
        # Indented HTML would turn into code if the block around it were read as Markdown.
        self.opens_html = dialect.jupyter_lists and not any(
            token.type == "code_block" and token.content.lstrip().startswith("<")
            for token in tokens
        )

    def blocks(self, kind: str, column: int) -> list[Part]:
        """The blocks up to the end of the open container, whose first line starts at `column`."""
        blocks: list[Part] = []
        typed_above = ""
        for token in self.tokens:
            if not token.map:
                break
            start = token.map[0]
            own_column, typed = token.meta.get("layout", (column, ""))
            above = blocks[-1] if blocks else None
            place = self.place.down(start)
            if token.type == "paragraph" and take_caption(above, typed, place, self.dialect):
                continue
            # As in Pandoc, the picture that opens a list's item is no figure.
            self.opens_item = kind == "item" and not above
            block, *more = self._read(token, typed, place, own_column)
            # A caption may also stand above its table.
            if above and take_caption(block, typed_above, above.place, self.dialect):
                blocks.pop()
            typed_above = typed if token.type == "paragraph" else ""
            block.spaced = bool(start) and not self.lines[start - 1].strip(" \t>")
            if self.dialect.jupyter_lists or (kind == "item" and not above):
                indent = 4 if kind in ("item", "indented") else 0
            else:
                indent = own_column - column
            for each in (block, *more):
                each.indent += indent
            if not above:
                block.spaced &= kind == "indented"
            elif self.dialect.jupyter_lists:
                block.spaced |= _needs_space(block, above, kind == "item" and len(blocks) == 1)
            blocks += [block, *more]
        return nest(blocks, self.dialect) if kind else blocks

    def _read(self, token: Token, typed: str, place: Place, column: int) -> list[Part]:
        """One block, or those of an included file. What is wrong is left on the block."""
        try:
            if token.type == "include":
                return self._included(typed, place)
            return [self._block(token, typed, place, column)]
        except Fault as fault:
            # Of any other kind, tokens would be left unread.
            if token.type not in ("include", "paragraph", "fence") or not self.dialect.options:
                raise
            as_typed = (Raw if token.type == "paragraph" else Unread)(place, typed)
            as_typed.faults = fault.findings
            return [as_typed]

    def _included(self, typed: str, place: Place) -> list[Part]:
        files, name = self.dialect.files, included_name(typed)
        if not files or not name:
            return [Paragraph(place, inner=[Raw(place, typed)])]
        with files.including(name, place) as (text, top):
            front, body, below = split_front_matter(text, top)
            # Its HTML may be closed by a later file.
            blocks = _Reader(body, below, self.dialect).blocks("", 0) or [Raw(place, "")]
        if front.text:
            problem = "the front matter of an included file has no effect here"
            blocks[0].notices += (Finding(front.place, problem, "Move it to the post's own."),)
        return blocks

    def _words(self, text: str, place: Place) -> list[Part]:
        return read_sentence(text, place, self.dialect)

    def _block(self, token: Token, typed: str, place: Place, column: int) -> Part:
        match token.type:
            case "paragraph":
                return self._paragraph(typed, place)
            case "fence":
                return read_fence(token, typed, place, self.dialect)
            case "heading_open" | "underlined":
                return self._heading(token, typed.partition("\n")[0].strip(), place)
            case "bullet_list_open" | "ordered_list_open":
                return Container(place, "list", inner=self.blocks("list", column))
            case "list_item_open":
                sign = (
                    token.markup.replace(")", ".") if self.dialect.jupyter_lists else token.markup
                )
                inner = self.blocks("item", column)
                return Container(place, "item", marker=token.info + sign, inner=inner)
            case "blockquote_open":
                return Container(place, "quote", inner=self.blocks("quote", 0))
            case "indented_open":
                title, inner = self._words(typed, place), self.blocks("indented", column)
                return Container(place, "indented", title, footnote=token.info, inner=inner)
            case "table_open":
                self._skip_to("table_close")
                return pipe_table(typed.split("\n"), place, self.dialect)
            case "colons":
                return Colons(place, typed)
            case "code_block" if self.balance.open and typed.lstrip().startswith("<"):
                return Html(place, typed)
            case "hr" if self.dialect.pandoc and _DASHED_COLUMNS.fullmatch(typed.strip()):
                rule, remedy = Raw(place, typed), "Write it as a pipe table or a grid table."
                rule.faults = (Finding(place, "a table ruled with dashes is not read", remedy),)
                return rule
        return Raw(place, typed)

    def _skip_to(self, kind: str) -> None:
        next(token for token in self.tokens if token.type == kind)

    def _heading(self, token: Token, words: str, place: Place) -> Heading:
        if token.type == "heading_open":
            words = next(self.tokens).content
            self._skip_to("heading_close")
        heading = Heading(place, int(token.tag[1]))
        if words.endswith("}") and (found := _HEADING.fullmatch(words)) and found[2]:
            words = found[1].rstrip()
            heading.label, heading.attributes = read_attributes(found[2])
        heading.inner = self._words(words, place)
        note_unstyled(heading)
        return heading

    def _paragraph(self, typed: str, place: Place) -> Part:
        dialect = self.dialect
        if dialect.jupyter_lists and typed[0] in "+\\":
            if GRID_BORDER.fullmatch(typed.partition("\n")[0]) and "\n|" in typed:
                return self._grid_table(typed.split("\n"), place)
            if _PAGE_BREAK.fullmatch(typed):
                return Paragraph(place, inner=[model.Embed(place, PAGE_BREAK, instead="")])
        if (
            dialect.jupyter_lists
            and typed[0] == "|"
            and (lines := with_even_rule(typed.split("\n")))
        ):
            return pipe_table(lines, place, dialect)
        is_picture = typed.startswith(("![", "[![")) and dialect.jupyter_lists
        text = typed.rstrip(" ") if is_picture or "#fig-" in typed else typed
        # A backslash at the end is Pandoc's way to keep a picture from becoming a figure.
        is_plain = is_picture and text.endswith("\\")
        words = self._words(text[:-1] if is_plain else text, place)
        if "![" in typed:
            in_html = "figure" in self.balance.open or self._has_own_caption(place, typed)
            captioned = is_picture and not (is_plain or in_html or self.opens_item)
            if len(words) == 1 and (figure := as_figure(words[0], dialect, captioned=captioned)):
                return figure
            refuse_unread_attributes(words)
        if dialect.pandoc and typed.startswith("| ") and not typed.rstrip().endswith("|"):
            words = line_block(words)
        if dialect.pandoc and _LETTERED_LIST.match(typed):
            problem = "a list with letters, `#.` or `(@)` is shown as plain text"
            words[0].notices += (Finding(place, problem, "Number it 1., 2. and so on."),)
        if typed.startswith("<") or "</" in typed:
            may_be_title = place == self.place and dialect.jupyter_lists and dialect.options
            if may_be_title and (title := html_title(typed)) is not None:
                return Heading(place, 1, inner=read_words(title, place, dialect))
            left_open = tags_left_open(words, self.balance)
            if dialect.jupyter_lists and typed.startswith("<"):
                open_to_markdown(words, left_open if self.opens_html else [])
        return Paragraph(place, inner=words)

    def _grid_table(self, lines: list[str], place: Place) -> Table:
        def read(text: str, top: Place) -> list[Part]:
            return nest(read_blocks(text, top, self.dialect), self.dialect)

        caption = lines.pop() if lines[-1].startswith((":", "Table:")) else ""
        table = replace(grid_table(lines, place, read), options=self.dialect.look)
        take_caption(table, caption, place.down(len(lines)), self.dialect)
        return table

    def _has_own_caption(self, place: Place, typed: str) -> bool:
        """Whether PyMdown's `/// caption` follows this paragraph."""
        below = place.line - self.place.line + typed.count("\n") + 1
        return any(line.lstrip().startswith("/// ") for line in self.lines[below : below + 2])


def _needs_space(block: Part, above: Part, is_under_item: bool) -> bool:
    if isinstance(block, Container) and block.kind == "item":
        return _is_loose(above)
    if isinstance(block, Container):
        return block.kind == "list" and not is_under_item
    return isinstance(block, Table) or isinstance(above, Table)


def _is_loose(container: Part) -> bool:
    """Whether it holds a blank line, or will once it is rendered."""
    for block in container.inner:
        if block.spaced or not isinstance(block, Paragraph | Container | Heading | Raw):
            return True
        if isinstance(block, Container) and _is_loose(block):
            return True
    return False
