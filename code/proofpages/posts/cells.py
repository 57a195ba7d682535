"""What a fence is: a cell, a listing, or code that is only shown."""

import re
from dataclasses import dataclass

from proofpages.findings import Fault, Place, nearest
from proofpages.posts.inline import LANGUAGES, scan
from proofpages.posts.model import Cell, Fence, Listing, Piece
from proofpages.posts.options import Options, split_options

_BRACED = re.compile(r"\{\s*([A-Za-z][\w+#-]*)([^}]*)\}(.*)")
SNIPPET = re.compile(r"""(?m)^[ \t>]*-+8<-+(?:[ \t]+["'](.+?)["']|\n((?:.*\n)+?)[ \t>]*-+8<-+)$""")


@dataclass(frozen=True)
class Dialect:
    """How one page is read."""

    # Without options nothing runs, as in the Markdown that a cell displays.
    options: Options | None
    jupyter_lists: bool = True
    maths: bool = True
    # The page names its kernel, so any braced word may be that kernel's language.
    any_language: bool = False


def make_cell(source: str, place: Place, top: Place, language: str, dialect: Dialect) -> Cell:
    """The cell that opens at `place`, and whose `source` starts at `top`."""
    assert dialect.options
    options, code, code_place = split_options(source, top, dialect.options)
    caption = " ".join((options.fig_cap or options.tbl_cap).split())
    above = re.split(r"(?:fig|tbl)[-._]cap", source)[0].count("\n") if caption else 0
    inner = scan(caption, top.down(above), dialect.options, maths=dialect.maths) if caption else []
    return Cell(place, code, code_place, options, language, label=options.label, inner=inner)


def snippet_targets(code: str) -> list[str]:
    named = (line for m in SNIPPET.finditer(code) for line in (m[1] or m[2]).splitlines())
    return [line.strip() for line in named if line.strip() and not line.strip().startswith(";")]


def read_fence(info: str, code: str, typed: str, place: Place, dialect: Dialect) -> list[Piece]:
    info = info.strip()
    if dialect.options and (braced := _BRACED.fullmatch(info)):
        word, inside, after = braced[1].lower(), braced[2].strip(), braced[3].strip()
        if word == "source":
            if len(names := f"{inside} {after} {code}".split()) != 1:
                remedy = "Write ```{source} package.module.function, and leave the fence empty."
                raise Fault.at(place, "a listing needs exactly one name", remedy)
            return [Listing(place, names[0])]
        if word in LANGUAGES or (dialect.any_language and word != "mermaid" and not inside):
            if inside or after:
                remedy = f"Open the cell with {{{word}}} alone, and add lines like #| echo: false"
                raise Fault.at(place, f"`{inside or after}` cannot stand in the fence", remedy)
            return [make_cell(code, place, place.down(1), word, dialect)]
        if not inside and (hint := nearest(word, ("python", "source"))):
            raise Fault.at(place, f"unknown fence {{{braced[1]}}}", hint.strip())
    words = re.findall(r"[\w+#-]+", re.sub(r"""\S+=(?:"[^"]*"|'[^']*'|\S+)|#\S+""", "", info))
    language = next((word.lower() for word in words if word != "unchecked"), "")
    if "unchecked" in words and not info.startswith("{"):
        # SuperFences understands classes only in braces.
        typed = typed.replace(info, f"{{.{language or 'text'} .unchecked}}", 1)
    return [Fence(place, language, code, typed, "unchecked" in words)]
