"""Lists and tables as Jupyter reads them, laid out again for Python-Markdown.

Python-Markdown wants a blank line before each, and four spaces for each level of nesting.
"""

import re
from collections import defaultdict

from markdown_it.token import Token

_MARKER = re.compile(r"( *)([-+*]|\d+[.)])( {1,4}(?! )| |$)")
_QUOTE = re.compile(r" *> ?")
_BLOCK = re.compile(r"```|~~~|\| ?:?-|\{#fig-")
_LISTS = ("bullet_list_open", "ordered_list_open")


def continuation(lead: str) -> str:
    """What starts the further lines of a block whose first line starts with `lead`."""
    return re.sub(r"(?:[-+*]|\d+[.)]) +", "    ", lead)


def _depth(line: str, column: int) -> int:
    return len(line) - len(line[column:].lstrip(" "))


def reindent(lines: list[str], tokens: list[Token]) -> tuple[list[str], set[int]]:
    """The same lines indented anew, and the numbers of those that need a blank line above."""
    edits: dict[int, list[tuple[int, int, str]]] = defaultdict(list)
    spaced: set[int] = set()
    columns = [0]  # where the content of each open container starts
    after_loose: set[int] = set()  # the lines below items that hold, or will hold, a blank line

    def blank(number: int) -> bool:
        return not lines[number].strip(" >")

    for index, token in enumerate(tokens):
        if token.type in ("list_item_close", "blockquote_close", "container_close"):
            columns.pop()
        if not token.map:
            continue
        (start, stop), column = token.map, columns[-1]
        if token.type in (*_LISTS, "table_open") and start and not blank(start - 1):
            opens_item = tokens[index - 1].type == "list_item_open"
            under_item = index >= 4 and tokens[index - 4].type == "list_item_open"
            if not opens_item and (token.type == "table_open" or not under_item):
                spaced.add(start)
        elif token.type == "blockquote_open":
            quote = _QUOTE.match(lines[start], column)
            columns.append(quote.end() if quote else column)
        elif token.type == "container_open":
            columns.append(_depth(lines[start], column) + 4)
        elif token.type == "list_item_open":
            marker = _MARKER.match(lines[start], column)
            if not marker:
                columns.append(column)
                continue
            body = [n for n in range(start + 1, stop) if not blank(n)]
            content, four = marker.end(), marker.end(1) + 4
            if all(_depth(lines[n], column) >= four for n in body) and body:
                content = max(content, four)
            edits[start].append((column, marker.end(2), marker[2].replace(")", ".")))
            for number in body:
                if _depth(lines[number], column) >= content:
                    edits[number].append((column, content, "    "))
            if start in after_loose and not blank(start - 1):
                spaced.add(start)
            fenced = any(_BLOCK.search(lines[n]) for n in (start, *body))
            if fenced or (body and len(body) < body[-1] - start):
                after_loose.add(stop)
            columns.append(content)

    lines = lines.copy()
    for number, changes in edits.items():
        for begin, end, text in reversed(changes):
            lines[number] = lines[number][:begin] + text + lines[number][end:]
    return lines, spaced
