"""A fence that is only shown, with Quarto's attributes for it; and raw blocks."""

import re
from textwrap import dedent

from proofpages.findings import Fault, Finding, Place
from proofpages.posts.attributes import read_attributes
from proofpages.posts.conditions import is_left_out
from proofpages.posts.dialect import Dialect
from proofpages.posts.looks import take_options
from proofpages.posts.model import Div, Embed, Fence, Float, Paragraph, Part, Raw
from proofpages.posts.options import split_options
from proofpages.posts.other_files import OtherFiles
from proofpages.posts.sentences import read_sentence
from proofpages.posts.shortcodes import expanded, with_includes

_RAW = re.compile(r"\{\s*=([\w:-]+)\s*\}")
_ESCAPED_CELL = re.compile(r"(?m)^([ \t>]*`{3,} *)\{(\{+[^{}\n]*\}+)\}")
_NO_LANGUAGE = re.compile(r"unchecked|quoted|numberLines|number-lines|(code|content|column)-.+")
_NOT_DRAWN = {
    "ojs": "Observable cells do not run here. Use a Python cell, or a script in raw HTML.",
    "dot": "Draw it in a Python cell with the graphviz package, or save it as a picture.",
}


def read_shown(
    info: str, code: str, markup: str, typed: str, place: Place, dialect: Dialect
) -> Part:
    """Returns the part for a fence that is no cell and no listing."""
    if raw := _RAW.fullmatch(info):
        return _raw_block(raw[1], code, place, dialect)
    fence = _plain(info, code, markup, typed, place, dialect)
    if not (dialect.options or dialect.jupyter_lists):
        return fence
    if info.isalnum() and "{{" not in code:
        fence.options = dialect.look
        return fence
    fence.label, fence.attributes = read_attributes(info)
    if is_left_out(fence, dialect.meta):
        nothing = Raw(place, "")
        nothing.faults = fence.faults
        return nothing
    fence.options = take_options(fence, dialect)
    if info.replace(" ", "") == "{mermaid}":
        return _diagram(fence, dialect)
    if dialect.jupyter_lists:
        _fill_in(fence, info, markup, dialect)
    if info == f"{{{fence.language}}}" and fence.language in _NOT_DRAWN and dialect.jupyter_lists:
        problem = f"a {info} cell is not supported"
        fence.faults += (Finding(place, problem, _NOT_DRAWN[fence.language]),)
    if "include" in fence.attributes.values and dialect.files:
        _rewrite(fence, _included_lines(fence, dialect.files))
    if fence.label.startswith("lst-") or fence.options.lst_cap:
        return _floated(fence, fence.label, fence.options.lst_cap, dialect)
    if fence.options.column != "body":
        return Div(place, inner=[fence], options=fence.options)
    return fence


def _plain(info: str, code: str, markup: str, typed: str, place: Place, dialect: Dialect) -> Fence:
    words = re.findall(
        r"[\w+#-]+", re.sub(r"""\S+=(?:"[^"]*"|'[^']*'|\S+)|(?<!\w)#\S+""", "", info)
    )
    languages = (word.lower() for word in words if not _NO_LANGUAGE.fullmatch(word))
    language = next(languages, "")
    if "unchecked" in words and not info.startswith("{"):
        # SuperFences understands classes only in braces.
        classes = f"{{.{language or 'text'} .unchecked}}"
        typed, info = typed.replace(info, classes, 1), classes
    if dialect.jupyter_lists:
        # SuperFences needs a bare language or options, and a last line that matches the first.
        if not re.fullmatch(r"[\w#.+-]*|.*\{[ .#].*\}|[\w#.+-]* .*=.*", info):
            info = "".join(re.findall(r"\w[\w#+-]*", info)[:1])
        typed = f"{markup}{info}\n{code}".removesuffix("\n") + f"\n{markup}"
    return Fence(place, language, code, typed, "unchecked" in words)


def fenced(info: str, code: str) -> str:
    """Returns the code between marks that no line of it can end."""
    marks = "`" * (max(map(len, re.findall("`{3,}", code)), default=2) + 1)
    return f"{marks}{info}\n{code}\n{marks}"


def _rewrite(fence: Fence, code: str) -> None:
    info = fence.markdown.partition("\n")[0].lstrip("`~")
    fence.code, fence.markdown = code, fenced(info, code.removesuffix("\n"))


def _fill_in(fence: Fence, info: str, markup: str, dialect: Dialect) -> None:
    """Expands shortcodes, and takes the extra braces off a cell that is shown as an example."""
    code = fence.code
    if info.startswith("{{"):
        code = f"{markup}{info}\n{code}{markup}\n"
        fence.language, fence.markdown = "markdown", "```markdown"
    if "{{" not in code:
        return
    code = _ESCAPED_CELL.sub(r"\1\2", code)
    if fence.attributes.values.get("shortcodes") != "false":
        code, _ = with_includes(code, fence.place.down(1), dialect)
        code, faults = expanded(code, fence.place.down(1), dialect, is_code=True)
        fence.faults += faults
    if code != fence.code:
        _rewrite(fence, code)


def _included_lines(fence: Fence, files: OtherFiles) -> str:
    """What `include=` names, as Quarto's extension for code files reads it."""
    asked = fence.attributes.values
    first, last = asked.get("start-line", "1"), asked.get("end-line", "0")
    if "snippet" in asked or not (first.isdecimal() and last.isdecimal()):
        remedy = "Give numbers as `start-line` and `end-line`, or use a {source} fence."
        raise Fault.at(fence.place, "cannot tell which lines to include", remedy)
    with files.including(asked["include"], fence.place) as (text, _):
        code = "\n".join(text.split("\n")[max(int(first) - 1, 0) : int(last) or None])
    return dedent(code) if "dedent" in asked else code


def _raw_block(form: str, code: str, place: Place, dialect: Dialect) -> Part:
    """As in Quarto, what is meant for another format is left out."""
    if form not in ("html", "html4", "html5"):
        return Raw(place, "")
    code, faults = expanded(code, place.down(1), dialect, is_code=True)
    block = Paragraph(place, inner=[Embed(place.down(1), code.strip("\n"), block=True)])
    block.faults = faults
    return block


def _diagram(fence: Fence, dialect: Dialect) -> Part:
    """A Mermaid cell. Its options are a cell's, after `%%|`."""
    source = re.sub(r"(?m)^\s*%%\|", "#|", fence.code)
    header = split_options(source, fence.place.down(1), dialect.look)
    fence.notices += header.notices
    fence.markdown = "```mermaid"
    _rewrite(fence, header.code)
    if not (header.options.label or header.options.fig_cap):
        return fence
    figure = _floated(fence, header.options.label, str(header.options.fig_cap), dialect)
    figure.options = header.options
    return figure


def _floated(fence: Fence, label: str, caption: str, dialect: Dialect) -> Float:
    words = read_sentence(caption, fence.place, dialect)
    fence.label = ""
    return Float(fence.place, inner=[fence], label=label, caption=words, options=fence.options)
