"""The parts of a sentence: words, values, formulas, references, citations, links and spans."""

import re
from html import unescape

from markdown_it.token import Token

from proofpages.findings import Fault, Place
from proofpages.posts import model
from proofpages.posts.attributes import read_attributes
from proofpages.posts.claims import as_claim
from proofpages.posts.conditions import is_left_out
from proofpages.posts.dialect import Dialect
from proofpages.posts.inline import KEY, parse_inline
from proofpages.posts.looks import note_unstyled
from proofpages.posts.model import KINDS, Cell, Citation, Cited, Link, Part, Raw, Reference, Text
from proofpages.posts.options import Options
from proofpages.posts.shortcodes import expanded, read_shortcode
from proofpages.posts.signs import with_signs, with_tight_bold

LANGUAGES = ("python", "r", "julia", "bash", "octave", "matlab")
FORMULA_VALUE = re.compile(r"`\{python\}[^`]+`")

_REFERENCE = re.compile(rf"(?:([\w./-]+)#)?((?i:{'|'.join(KINDS)})-.+)")
_VALUE = re.compile(rf"`\{{({'|'.join(LANGUAGES)})\}}\s+(\S.*)`", re.S)
_CITED = re.compile(rf"(.*?)(?<!\w)(-?)@({KEY})(.*)", re.S)
_ACTIVE = re.compile(r"[$@\\<\[{]")  # Without these, there are only words and code spans.
_TITLE = re.compile(r"""\s["'].*["']$""", re.S)
# Jupyter knows these escapes, and Python-Markdown does not.
_ESCAPES = {"\\\n": "  \n", "\\<": "&lt;", "\\&": "&amp;", "\\~": "&#126;"}


def read_sentence(text: str, place: Place, dialect: Dialect) -> list[Part]:
    """Returns the parts of a paragraph, heading or caption, once its shortcodes are filled in."""
    text, faults = expanded(text, place, dialect)
    if dialect.jupyter_lists:
        text = with_tight_bold(text)
    words = read_words(with_signs(text) if dialect.pandoc else text, place, dialect)
    if faults:
        words[0].faults += faults
    return words


def read_words(text: str, place: Place, dialect: Dialect) -> list[Part]:
    """Returns the parts of one paragraph, whose first line is at `place`."""
    if not _ACTIVE.search(text):
        return [Text(place, text)] if text else []
    parts: list[Part] = []
    done = counted = 0
    here = place
    for token in parse_inline(text):
        start, end = token.map or (0, 0)
        if lines := text.count("\n", counted, start):
            here, counted = here.down(lines), start
        if token.type == "unclosed":
            _refuse_unclosed(token, text, here, dialect)
        elif found := _parts(token, text[start:end], here, dialect):
            if start > done:
                parts.append(Text(place, text[done:start]))
            parts += found
            done, lines = end, text.count("\n", start, end)
            place = here.down(lines) if lines else here
            if not start and isinstance(found[0], Cell) and text.startswith(". ", end):
                parts.append(Raw(place, "&#46;"))  # After a number, it would open a list.
                done += 1
    if done < len(text):
        parts.append(Text(place, text[done:]))
    return parts


def _parts(token: Token, typed: str, place: Place, dialect: Dialect) -> list[Part]:
    """What the token stands for; nothing if it is only words after all."""
    match token.type:
        case "code":
            return _value(typed, place, dialect.options)
        case "tag" if FORMULA_VALUE.search(typed):
            inner = [Raw(place, "<"), *read_words(typed[1:], place, dialect)]
            return [model.Html(place, typed, inner=inner)]
        case "tag" | "element":
            return [model.Html(place, typed)]
        case "link" | "picture" | "span":
            return [_bracketed(token, typed, place, dialect)]
        case "definition":
            name, _, tail = typed[1:].partition("]")
            return [
                Link(place, read_address(token.meta["target"]), tail=tail, inner=[Raw(place, name)])
            ]
        case "key":
            reference = _reference(typed[1:], place)
            return [reference or Citation(place, [Cited(typed[1:])], typed, False)]
        case "cited":
            return _cited(typed, place)
        case "tex_reference" if dialect.maths:
            form = "({})" if typed.startswith("\\eq") else "{}"
            return [Reference(place, token.meta["target"], form=form)]
        case "brace":
            return [Raw(place, "&#123;")]
        case "escape" if typed == "\\@" or (typed == "\\$" and dialect.maths):
            return [Raw(place, f"&#{ord(typed[1])};")]
        case "escape" if typed in _ESCAPES and dialect.jupyter_lists:
            return [Raw(place, _ESCAPES[typed])]
        case "display" | "bracket" | "round" | "dollar" | "padded":
            return _formula(token, typed, place, dialect)
        case "shortcode":
            return read_shortcode(typed, place, dialect)
        case "note" if dialect.jupyter_lists or dialect.options:
            return [model.Note(place, inner=read_words(token.meta["words"], place, dialect))]
        case "raw" if token.meta["form"].startswith("html"):
            return [model.Embed(place, token.meta["code"].strip("`").strip())]
        case "raw":
            return [Raw(place, "")]
    return []


def _value(typed: str, place: Place, options: Options | None) -> list[Part]:
    if not options or not (value := _VALUE.fullmatch(typed)):
        return []
    code = re.sub(r"\s*\n[\s>]*", " ", value[2].strip())
    if not options.eval:
        remedy = "Remove `eval: false` from the front matter, or type the value."
        raise Fault.at(place, "an inline value in a post that does not run", remedy)
    kept = Options(timeout=options.timeout, tolerance=options.tolerance, compare=options.compare)
    return [Cell(place, code, place, kept, value[1], inline=True)]


def split_target(target: str) -> tuple[str, str]:
    """Returns the address and the title, both as typed, that a link has between its parentheses."""
    address = _TITLE.sub("", target.strip()).strip()
    return address.strip("<>"), target.strip().removeprefix(address)


def read_address(target: str) -> str:
    """Returns the address alone, as a browser would take it."""
    return unescape(split_target(target)[0])


def _bracketed(token: Token, typed: str, place: Place, dialect: Dialect) -> Part:
    words, is_picture = token.meta["words"], token.type == "picture"
    tail = typed[is_picture + len(words) + 2 :].removesuffix(token.meta["attributes"])
    part: model.Span | Link = model.Span(place)
    if token.type != "span":
        part = Link(place, read_address(token.meta["target"]), is_picture, tail)
    if token.meta["attributes"]:
        part.label, part.attributes = read_attributes(token.meta["attributes"])
        part.braces = token.meta["attributes"]
        if is_left_out(part, dialect.meta):
            nothing = Raw(place, "")
            nothing.faults = part.faults
            return nothing
        if not is_picture:
            note_unstyled(part)
    # Alternative text can show a value, but no formula or citation.
    if is_picture and not re.search(r"`|\]\{", words) and not part.label.startswith("fig-"):
        part.inner = [Text(place, words)]
    else:
        part.inner = read_words(words, place, dialect)
    return part if is_picture else as_claim(part, dialect.options)


def _formula(token: Token, typed: str, place: Place, dialect: Dialect) -> list[Part]:
    tex, label = token.meta.get("tex", typed[1:-1]), token.meta.get("label", "")
    if not tex or _is_prose(token.type, tex):
        return []
    if not (dialect.maths or label or "\\label{eq-" in tex):
        return [Raw(place, typed)]
    values = []
    for value in FORMULA_VALUE.finditer(tex):
        values += _value(value[0], place.down(tex.count("\n", 0, value.start())), dialect.options)
    display = token.type in ("display", "bracket")
    return [model.Formula(place, tex, display, label=label, inner=values)]


def _is_prose(kind: str, tex: str) -> bool:
    if re.search(r"\\|\^|[_`]\{", tex):
        return False
    if kind in ("bracket", "round"):
        # Markdown writes plain brackets so too, as in \[1\] or \(optional\).
        worded = re.search(r"[a-z]{4}|^\W*[a-z]{3}\W*$|--", tex)
        return bool(worded) or (kind == "bracket" and not re.search(r"[=+<>_\n]|^ .* $", tex))
    # As in "$5 here and 6$ there".
    words = re.findall(r"[a-z]{2,}", tex)
    talks = len(words) > 1 or bool({"to", "or", "and", "per", "for"} & set(words))
    priced = re.match(r"[\d.,]+[kKMB]?,? [^=_]*$", tex)
    return (kind == "dollar" and talks and bool(priced)) or (kind == "padded" and len(words) > 2)


def _refuse_unclosed(token: Token, text: str, place: Place, dialect: Dialect) -> None:
    """Raw TeX would be published. In a sentence, a `$$` that no TeX follows is only a sign."""
    opening, closing, start = token.meta["opening"], token.meta["closing"], (token.map or [0])[0]
    if closing == ">}}" and dialect.options and dialect.jupyter_lists:
        raise Fault.at(place, "this shortcode is never closed", "End it with >}}")
    if closing == "]" or closing.endswith((">", "}}")) or not (dialect.options and dialect.maths):
        return
    after = text[start + len(opening) : start + 200]
    opens_line = text[max(start - 1, 0) : start] in ("", "\n") and not after.startswith("$")
    has_tex = re.search(r"\\[a-zA-Z]|[=^]|_\{", after)
    if closing in ("\\]", "\\)") and not (opens_line and has_tex):
        return
    if opens_line or has_tex:
        remedy = f"End it with {closing}, or put it in backticks if it is no formula."
        raise Fault.at(place, f"this `{opening}` is never closed", remedy)


def _reference(key: str, place: Place) -> Reference | None:
    if match := _REFERENCE.fullmatch(key):
        return Reference(place, match[2][0].lower() + match[2][1:], match[1] or "")
    return None


def _cited(typed: str, place: Place) -> list[Part]:
    items = []
    for text in " ".join(typed[1:-1].split()).split(";"):
        if not (cited := _CITED.fullmatch(text)):
            return []
        items.append(Cited(cited[3], cited[1].strip(), cited[4].rstrip(), bool(cited[2])))
    parts: list[Part] = []
    for item in items:
        if not (reference := _reference(item.key, place)):
            return [Citation(place, items, typed, True)]
        if item.year_only or item.before:
            reference.form = f"{item.before} {{}}".lstrip()
        parts += [reference, Text(place, item.after), Raw(place, ", ")]
    return parts[:-1]
