"""Quarto's shortcodes, `{{< name arguments >}}`."""

import re
from bisect import bisect_right
from html import escape

from proofpages.findings import Fault, Finding, Place, nearest
from proofpages.posts.conditions import look_up
from proofpages.posts.dialect import Dialect
from proofpages.posts.fillers import filler
from proofpages.posts.inline import nested_tokens
from proofpages.posts.model import Embed, Part, Raw
from proofpages.posts.videos import read_video

_SHORTCODE = re.compile(r"\{\{(\{+)?<((?:(?!\{\{<).){0,2000}?)>\}\}(?(1)\}+)", re.S)
_ARGUMENT = re.compile(r"""(?:([\w-]+)=)?(?:"([^"]*)"|'([^']*)'|(\S+))""")
_KNOWN = ("include", "var", "meta", "video", "kbd", "pagebreak", "lipsum", "placeholder")
_INSTEAD = {
    "include": "Put it on a line of its own.",
    "embed": "Move the cell into this post, or into a file that it includes.",
    "env": "Use {{< var name >}}, or an inline value.",
}
_SYSTEMS = {"win": "Windows", "mac": "Mac", "linux": "Linux"}
PAGE_BREAK = '<span class="pp-page-break" data-pp-needs="blocks"></span>'


def _call(inside: str) -> tuple[str, list[str], dict[str, str]]:
    """The shortcode's name, its plain arguments, and its named ones."""
    plain, named = [], {}
    for key, *spellings in _ARGUMENT.findall(inside):
        if key:
            named[key] = "".join(spellings)
        else:
            plain.append("".join(spellings))
    return "".join(plain[:1]), plain[1:], named


def included_name(line: str) -> str:
    """Returns the file that the line includes, if it is only an `include`; otherwise ""."""
    found = _SHORTCODE.fullmatch(line.strip())
    if not found or found[1]:
        return ""
    name, plain, _ = _call(found[2])
    return " ".join(plain) if name == "include" else ""


def with_includes(code: str, top: Place, dialect: Dialect) -> tuple[str, Place]:
    """Returns code with its `include` lines filled in, and the place where it starts."""
    if "{{<" not in code or not dialect.files:
        return code, top
    lines, start = code.split("\n"), top
    for number, line in enumerate(lines):
        if name := included_name(line):
            with dialect.files.including(name, top.down(number)) as (text, place):
                text, place = with_includes(text.rstrip("\n"), place, dialect)
            indent = line.removesuffix(line.lstrip())
            lines[number] = indent + text.replace("\n", f"\n{indent}")
            if line.strip() == code.strip():
                start = place.down(-number)
    return "\n".join(lines), start


def expanded(
    text: str, place: Place, dialect: Dialect, *, is_code: bool = False
) -> tuple[str, tuple[Finding, ...]]:
    """Returns the text with its values filled in and its escapes undone, and what is wrong."""
    if "{{<" not in text or not dialect.options:
        return text, ()
    verbatim = [] if is_code else _verbatim(text)
    faults: list[Finding] = []

    def replacement(found: re.Match[str]) -> str:
        before = bisect_right(verbatim, found.start(), key=lambda stretch: stretch[0])
        _, end, around = verbatim[before - 1] if before else (0, 0, "")
        if end <= found.start():
            around = ""
        in_code = is_code or around == "code"
        # A page outside the blog may well be about shortcodes.
        if around == "untouched" or (in_code and not dialect.jupyter_lists):
            return found[0]
        if literal := _unescaped(found):
            return literal if in_code else escape(literal, quote=False).replace("{", "&#123;")
        name, plain, _ = _call(found[2])
        here = place.down(text.count("\n", 0, found.start()))
        try:
            if name in ("var", "meta"):
                return _value(name, " ".join(plain), here, dialect)
            if name in ("lipsum", "placeholder") and not in_code:
                return filler(name, plain, here)
            if not in_code and name not in ("video", "kbd", "pagebreak"):
                faults.extend(_unsupported(name, here, dialect))
        except Fault as fault:
            faults.extend(fault.findings)
        return found[0]

    return _SHORTCODE.sub(replacement, text), tuple(faults)


def _unescaped(found: re.Match[str]) -> str:
    if found[1]:
        return found[0][1:-1]
    if found[2].startswith("/*") and found[2].endswith("*/"):
        return "{{<" + found[2][2:-2] + ">}}"
    return ""


def _verbatim(text: str) -> list[tuple[int, int, str]]:
    """Where a paragraph holds code, and where shortcodes are not read at all."""
    stretches = []
    for start, end, token in nested_tokens(text):
        if token.type in ("code", "element"):
            is_off = re.match(r"\{[^{}]*shortcodes=\W?false", text[end : end + 200])
            kind = "untouched" if is_off or text.startswith("<!--", start) else "code"
            stretches.append((start, end, kind))
    return stretches


def _value(source: str, key: str, place: Place, dialect: Dialect) -> str:
    values, where = dialect.meta, "the front matter"
    if source == "var":
        values, where = dialect.files.variables if dialect.files else {}, "_variables.yml"
    value = look_up(values, key)
    if value is None and source == "meta":
        people = dialect.meta.get("author-details")
        value = look_up({"author": people, "authors": people}, key)
    if value is None:
        hint = nearest(key, map(str, values))
        remedy = f"{hint}Set it there. To show the shortcode itself, write {{{{{{< … >}}}}}}"
        raise Fault.at(place, f"{where} has no `{key}`", remedy)
    several = value if isinstance(value, list) else [value]
    if any(isinstance(each, dict | list) for each in several):
        raise Fault.at(place, f"`{key}` holds several settings", f"Name one, as in {key}.name")
    return ", ".join(map(_written, several))


def _written(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return " ".join(str(value).removesuffix(" 00:00:00").split())


def _unsupported(name: str, place: Place, dialect: Dialect) -> tuple[Finding, ...]:
    if name not in _INSTEAD and not dialect.jupyter_lists:
        return ()
    remedy = (
        _INSTEAD.get(name) or f"{nearest(name, _KNOWN)}The shortcodes are: {', '.join(_KNOWN)}."
    )
    return (Finding(place, f"the shortcode `{name}` is not supported here", remedy),)


def read_shortcode(typed: str, place: Place, dialect: Dialect) -> list[Part]:
    """Returns what a shortcode that `expanded` has left stands for."""
    found = _SHORTCODE.fullmatch(typed)
    if not found or not dialect.options:
        return []
    name, plain, named = _call(found[2])
    if name == "video":
        return [read_video(plain, named, place)]
    if name == "pagebreak":
        return [Embed(place, PAGE_BREAK, instead="")]
    if name == "kbd":
        keys = [f"<kbd>{escape(each)}</kbd>" for each in plain]
        for system, each in named.items():
            keys.append(f"<kbd>{escape(each)}</kbd> ({_SYSTEMS.get(system, system)})")
        return [Embed(place, ", ".join(keys))]
    as_typed = Raw(place, typed)
    if name not in ("var", "meta"):
        as_typed.faults = _unsupported(name, place, dialect)
    return [as_typed]
