"""Liquid, evaluated as Jekyll does. A tag that cannot be evaluated stays as written."""

import posixpath
import re
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from io import StringIO
from typing import Any, TextIO

from liquid import Environment, Node, RenderContext, Tag, Token, TokenStream, is_undefined
from liquid.builtin.expressions import FilteredExpression, tokenize
from liquid.exceptions import LiquidError, LiquidSyntaxError
from liquid.parser import get_parser
from liquid.stringify import to_liquid_string
from liquid.token import TOKEN_CONTENT, TOKEN_EXPRESSION, TOKEN_ILLEGAL, TOKEN_OUTPUT

from proofpages.adopt.jekyll.source import Document, OldSite
from proofpages.adopt.jekyll.text import Text, hold
from proofpages.adopt.jekyll.variables import Variables
from proofpages.findings import Fault, Place

# The template's own includes. The theme draws the chart and zooms pictures itself.
WORKFLOW_INCLUDES = {"workflow.html", "workflowmatlab.html"}
BUILT_IN_INCLUDES = {*WORKFLOW_INCLUDES, "imagezoom.html", "_comments.html", "anchor.html"}
PARAMETER = re.compile(r"""([\w-]+)\s*=\s*("[^"]*"|'[^']*'|[\w.-]+)""")
BLOCK_TAG = re.compile(r"\{%-?\s*(end)?(?:if|unless|for|case|capture|comment|highlight)\b")
MAX_INCLUDE_DEPTH = 10

Write = Callable[[RenderContext, TextIO], object]


class _Traced(StringIO):
    """Notes which line of the old file each line of output began on."""

    def __init__(self, line: int) -> None:
        super().__init__()
        self.line = line
        self.lines = [line]

    def write(self, text: str) -> int:
        self.lines += [self.line] * text.count("\n")
        return super().write(text)


class _Node(Node):
    def __init__(self, token: Token, write: Write) -> None:
        super().__init__(token)
        self.blank = False
        self.write = write

    def render_to_output(self, context: RenderContext, buffer: TextIO) -> int:
        self.write(context, buffer)
        return 1


class _Tag(Tag):
    block = False

    def __init__(self, env: Environment, read: Callable[[TokenStream], Write]) -> None:
        super().__init__(env)
        self.read = read

    def parse(self, stream: TokenStream) -> Node:
        return _Node(stream.current, self.read(stream))


class _Environment(Environment):
    loop_iteration_limit = 1_000_000


@dataclass
class Rendered:
    text: Text
    asked_for_workflow: bool = False


class Templating:
    def __init__(self, site: OldSite) -> None:
        self.site = site
        self.variables = Variables(site)
        self.env = _Environment()
        self.env.filters.update(self.variables.filters())
        readers = {
            TOKEN_CONTENT: self._content,
            TOKEN_OUTPUT: self._output,
            TOKEN_ILLEGAL: self._jekyll_tag,
            "include": self._jekyll_tag,
            "highlight": self._highlight,
        }
        self.env.tags.update({name: _Tag(self.env, read) for name, read in readers.items()})

    def render(self, document: Document) -> Rendered:
        self.document = document
        self.body = Text.at(document.body, Place(document.path, document.body_line))
        self.held: list[tuple[str, str]] = []
        self.includes: list[Place] = []
        self.workflow = False
        if document.matter.get("render_with_liquid") is False:
            return Rendered(self.body)
        out = _Traced(document.body_line)
        try:
            template = self.env.from_string(document.body)
            context = RenderContext(template, globals=self.variables.of(document))
            template.render_with_context(context, out)
        except LiquidError as error:
            self.site.report(
                self._place(error.token),
                f"the Liquid of this file was left as written: {error.message}",
                "In the new file, replace each {{ }} and {% %} by what it stood for.",
            )
            return Rendered(self.body)
        return Rendered(Text(out.getvalue(), self.body.origin, out.lines, self.held), self.workflow)

    def _place(self, token: Token | None) -> Place:
        if self.includes:
            return self.includes[0]
        if token and token.start_index >= 0:
            return self.body.place(token.start_index)
        # The file ended too soon, so the place to look is the tag that is still open.
        opened = [0]
        for tag in BLOCK_TAG.finditer(self.body.content):
            opened[1:] = opened[1:-1] if tag[1] else [*opened[1:], tag.start()]
        return self.body.place(opened[-1])

    def _keep(self, token: Token, written: str, why: object) -> str:
        self.site.report(
            self._place(token),
            f"`{textwrap.shorten(written, 80)}` was left as written: {why}",
            "In the new file, replace it by what it stood for, unless it is meant to be shown.",
        )
        return written

    def _content(self, stream: TokenStream) -> Write:
        token = stream.current

        def write(context: RenderContext, out: TextIO) -> None:
            if self.includes or not isinstance(out, _Traced):
                out.write(token.value)
                return
            out.line = self._place(token).line
            for line in re.findall(r"[^\n]*\n|[^\n]+", token.value):
                out.line += line.endswith("\n")
                out.write(line)

        return write

    def _evaluate(self, source: str, token: Token, context: RenderContext) -> Any:
        # Ruby's parser passes over an empty filter, and the template's own slides have one.
        tokens = tokenize(re.sub(r"\|\s*\|(?=\s*\w+:)", "|", source), token)
        return FilteredExpression.parse(self.env, TokenStream(tokens)).evaluate(context)

    def _output(self, stream: TokenStream) -> Write:
        token = stream.eat(TOKEN_OUTPUT)
        source = stream.current.value

        def value(context: RenderContext) -> str:
            try:
                result = self._evaluate(source, token, context)
            except LiquidError as error:
                return self._keep(token, token.value, error.message)
            except Fault as fault:
                return self._keep(token, token.value, fault.findings[0].problem)
            # An unset field of something known prints nothing, as in Jekyll. Anything else is
            # a plugin's variable, or braces that were never meant as Liquid.
            root = re.split(r"[^\w-]", source)[0]
            if is_undefined(result) and (root == "site" or is_undefined(context.resolve(root))):
                return self._keep(token, token.value, "it has no value")
            return to_liquid_string(result, False)

        return lambda context, out: out.write(value(context))

    def _highlight(self, stream: TokenStream) -> Write:
        language = _arguments(stream)
        next(stream)
        block = get_parser(self.env).parse_block(stream, ("endhighlight",))
        if stream.current.value != "endhighlight":
            raise LiquidSyntaxError("{% highlight %} is never closed", token=block.token)

        def write(context: RenderContext, out: TextIO) -> None:
            code = StringIO()
            block.render(context, code)
            out.write(hold(self.held, language, textwrap.dedent(code.getvalue()).strip("\n")))

        return write

    def _jekyll_tag(self, stream: TokenStream) -> Write:
        token = stream.current
        name, arguments = token.value, _arguments(stream)

        def write(context: RenderContext, out: TextIO) -> None:
            try:
                given = self.env.from_string(arguments)
                given.render_with_context(context, filled := StringIO(), partial=True)
                if name in ("include", "include_relative"):
                    self._include(token, filled.getvalue(), context, out)
                elif name in ("link", "post_url"):
                    out.write(self.variables.address_of(filled.getvalue().strip("\"' ")))
                else:
                    raise LookupError("Jekyll has no such tag without a plugin")
            except (LookupError, LiquidError, Fault) as error:
                written = f"{{% {f'{name} {arguments}'.strip()} %}}"
                out.write(self._keep(token, written, error.args[0]))

        return write

    def _include(self, token: Token, arguments: str, context: RenderContext, out: TextIO) -> None:
        name = "".join(arguments.split()[:1])
        if name in BUILT_IN_INCLUDES:
            self.workflow |= name in WORKFLOW_INCLUDES
            return
        path = f"_includes/{name}"
        if token.value == "include_relative":
            path = posixpath.normpath(posixpath.join(posixpath.dirname(self.document.path), name))
        if path not in self.site.files:
            raise LookupError(f"the site has no {path}")
        if len(self.includes) == MAX_INCLUDE_DEPTH:
            raise LookupError(f"{path} includes itself")
        given = {
            key: self._evaluate(source, token, context)
            for key, source in PARAMETER.findall(arguments)
        }
        self.includes.append(self._place(token))
        try:
            template = self.env.from_string(self.site.read(path))
            template.render_with_context(context, out, partial=True, include=given)
        finally:
            self.includes.pop()


def _arguments(stream: TokenStream) -> str:
    """What follows the tag's name. Leaves the stream on the tag's last token."""
    if stream.peek.kind != TOKEN_EXPRESSION:
        return ""
    next(stream)
    return stream.current.value
