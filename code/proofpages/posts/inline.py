"""What stands inside a sentence: values, formulas, references and citations."""

import re

from proofpages.findings import Fault, Place
from proofpages.posts.blocks import ENVIRONMENTS
from proofpages.posts.model import Cell, Citation, Cited, Formula, Piece, Reference
from proofpages.posts.options import Options

LANGUAGES = ("python", "r", "julia", "bash", "octave", "matlab")
KINDS = {"fig": "Figure", "tbl": "Table", "eq": "Equation", "sec": "Section"}

_KEY = r"\w(?:\w|[:.#/+-](?=\w))*"
_REFERENCE = re.compile(rf"(?:([\w./-]+)#)?((?i:{'|'.join(KINDS)})-.+)")
_VALUE = re.compile(rf"\{{({'|'.join(LANGUAGES)})\}}\s+(\S.*)", re.S)
_CITED = re.compile(rf"(.*?)(?<!\w)(-?)@({_KEY})(.*)", re.S)
_TEX = r"(?:[^$\\`]|\\.|`\{python\}[^`]+`)++"
FORMULA_VALUE = re.compile(r"`(\{python\}[^`]+)`")
_WORTH_SCANNING = re.compile(r"[$@\\]|`\{")

# The first alternatives only step over text in which the later ones must not match.
_SPAN = re.compile(
    rf"""
      (?<!`)(?P<ticks>`+)(?!`)(?P<code>.+?)(?<!`)(?P=ticks)(?!`)
    | <!--.*?--> | <(?P<tag>code|kbd|script|style|pre)\b.*?</(?P=tag)> | </?[a-zA-Z][^<>`]*>
    | !\[[^\]`]*\] | \]\([^\s)`]* | https?://[^\s<>`\]]+
    | \$\$(?P<display>.+?)\$\$(?:\s*\{{\s*\#(?P<label>eq-[\w.:-]+)\s*\}})?
    | \\\[(?P<bracket>.+?)\\\]
    | \\\((?P<round>.+?)\\\)
    | (?P<environment>\\begin\{{(?P<name>{ENVIRONMENTS})\}}.+?\\end\{{(?P=name)\}})
    | \\(?P<command>eqref|ref)\{{(?P<target>[^}}]+)\}}
    | \\(?P<escaped>[$@]) | \\.
    | (?<![A-Z]{{2}})\$(?![\s$])(?P<dollar>{_TEX})(?<!\s)\$(?![\d{{]|[A-Z_]{{2}})
      (?:(?![a-z])|(?<=[\w}})]\$))  # not as in $PATH/$dir
    | (?<![\w$])\$(?=\ *[^$\n]{{0,60}}?\\[a-z]|\ [^$\n]*?[=^_+]|\ [a-zA-Z]\ \$)
      (?![\d.,]+\ [a-z]{{2}})(?P<padded>[^$`\n]++)\$(?!\w)
    | \[(?P<group>(?:[^\[\]`$]*?[\s;])?-?@\w[^\[\]`$]*)\](?![(\[]|:\ *(?:<|https?:|\S+\.\w+\s*$))
    | \[@[^\[\]]*\]
    | (?<![\w@/.])@(?P<key>{_KEY})
    """,
    re.X | re.S,
)


def scan(text: str, place: Place, options: Options | None, *, maths: bool = True) -> list[Piece]:
    """Split one paragraph into pieces. Without `options`, inline values stay text."""
    if not _WORTH_SCANNING.search(text):
        return [text]
    pieces: list[Piece] = []
    done = counted = 0
    for match in _SPAN.finditer(text):
        place = place.down(text.count("\n", counted, match.start()))
        counted = match.start()
        found = _value(match["code"], place, options) if match["ticks"] == "`" else []
        found = (
            found or _mention(match, place) or (_formula(match, place, options) if maths else [])
        )
        if found:
            pieces += [text[done : match.start()], *found]
            done = match.end()
            if match["code"] and not match.start() and text.startswith(". ", done):
                pieces.append("&#46;")  # After a number, it would open a list.
                done += 1
    return [*pieces, text[done:]]


def _value(typed: str, place: Place, options: Options | None) -> list[Piece]:
    if not options or not (value := _VALUE.fullmatch(typed)):
        return []
    code = re.sub(r"\s*\n[\s>]*", " ", value[2].strip())
    if not options.eval:
        remedy = "Remove `eval: false` from the front matter, or type the value."
        raise Fault.at(place, "an inline value in a post that does not run", remedy)
    kept = Options(timeout=options.timeout, tolerance=options.tolerance, compare=options.compare)
    return [Cell(place, code, place, kept, value[1], inline=True)]


def _formula(match: re.Match[str], place: Place, options: Options | None) -> list[Piece]:
    if match["escaped"]:
        return [f"&#{ord(match['escaped'])};"]
    if match["command"]:
        return [Reference(place, match["target"], form="({})" if "eq" in match[0][:4] else "{}")]
    kinds = ("display", "bracket", "environment", "round", "dollar", "padded")
    kind = next((kind for kind in kinds if match[kind]), "")
    if not kind or _is_prose(kind, tex := match[kind]):
        return []
    if match.string.lstrip().startswith(">"):
        tex = re.sub(r"\n *(?:> ?)+", "\n", tex)
    values = [
        cell for typed in FORMULA_VALUE.findall(tex) for cell in _value(typed, place, options)
    ]
    return [Formula(place, tex, kind in kinds[:3], label=match["label"] or "", inner=values)]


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


def _reference(key: str, place: Place) -> Reference | None:
    if match := _REFERENCE.fullmatch(key):
        return Reference(place, match[2][0].lower() + match[2][1:], match[1] or "")
    return None


def _mention(match: re.Match[str], place: Place) -> list[Piece]:
    if key := match["key"]:
        return [_reference(key, place) or Citation(place, [Cited(key)], match[0], False)]
    if not match["group"]:
        return []
    items = []
    for text in " ".join(match["group"].split()).split(";"):
        if not (cited := _CITED.fullmatch(text)):
            return []
        items.append(Cited(cited[3], cited[1].strip(), cited[4].rstrip(), bool(cited[2])))
    references = [_reference(item.key, place) for item in items]
    if not all(references):
        return [Citation(place, items, match[0], True)]
    pieces: list[Piece] = []
    for item, reference in zip(items, references, strict=True):
        assert reference
        if item.year_only or item.before:
            reference.form = f"{item.before} {{}}".lstrip()
        pieces += [reference, item.after, ", "]
    return pieces[:-1]
