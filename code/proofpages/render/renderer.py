"""Puts a post and its run together."""

import re
from collections import defaultdict
from html import escape, unescape

from proofpages.findings import Fault, Finding, Place
from proofpages.html import plain_text
from proofpages.posts import listings
from proofpages.posts.claims import without_marks
from proofpages.posts.dialect import Dialect
from proofpages.posts.model import (
    Cell,
    Citation,
    Claim,
    Div,
    Embed,
    Fence,
    Figure,
    Formula,
    Heading,
    Link,
    Listing,
    Note,
    Part,
    Reference,
    Span,
    Table,
)
from proofpages.posts.post import Post
from proofpages.posts.prose import read_prose
from proofpages.posts.sentences import FORMULA_VALUE
from proofpages.posts.titles import plain_words
from proofpages.posts.writing import Writer
from proofpages.render import archive
from proofpages.render.article import Article, as_text
from proofpages.render.citations.mentions import Citations, Library
from proofpages.render.code import UNCHECKED, code_block, has_own_look, listing_html
from proofpages.render.divs import Divs
from proofpages.render.download import notebook
from proofpages.render.evidence import Evidence
from proofpages.render.footnotes import Footnotes
from proofpages.render.frames import apart, framed, opening_tag, wrapped
from proofpages.render.headings import heading_markdown
from proofpages.render.labels import TEX_LABEL, labels_of
from proofpages.render.maths.typesetter import Typesetter
from proofpages.render.note import note_html
from proofpages.render.outputs.cells import captions, code_html, problem_html, shown_outputs
from proofpages.render.outputs.charts import diagram_html
from proofpages.render.outputs.panels import Panels, Shown
from proofpages.render.pictures import Pictures
from proofpages.run.claims import false_claims
from proofpages.run.model import Output, Run, shown
from proofpages.run.outputs.cleaning import ESCAPE
from proofpages.run.outputs.tracebacks import locate
from proofpages.run.store.stamps import Stamp

# Marks where a cell's outputs start and end, for a host that shows the code itself.
SEAM = "<!--pp-seam-->"
_WAITING = '<p class="pp-waiting" role="status" data-pp-needs="cells">Running…</p>'
_IN_MARGIN = ("reference", "citation")
_ROWS = re.compile(r"\\begin\{(align|alignat|flalign|gather|eqnarray)\*?\}")
# Markdown that is more than words, which no span can hold.
_BLOCKS = re.compile(r"\n|\A(?:#|>|<[a-z]|[-+*] |\d+\. |!!!)")
_TEX_REFERENCE = re.compile(r"\\(eq)?ref\{([^{}]+)\}")


def stands_alone(block: Part) -> bool:
    """Whether this block, at the top of a post, is a cell that a notebook would show as one."""
    return isinstance(block, Cell) and block.options.eval


class Renderer(Writer):
    """Renders one post. Without a run, its cells say that they are running."""

    def __init__(
        self,
        post: Post,
        run: Run | None,
        stamp: Stamp | None,
        library: Library,
        typesetter: Typesetter,
        *,
        seams: bool = False,
    ) -> None:
        self.post, self.run, self.stamp = post, run, stamp
        self.seamed = set(filter(stands_alone, post.pieces if seams else ()))
        self.library, self.typesetter, self.project = library, typesetter, library.project
        self.labels, self.citations = library.labels(post), Citations(library, post)
        self.article = Article(post.uri, assets=dict(post.attachments))
        self.macros = {str(k): str(v) for k, v in (post.meta.get("macros") or {}).items()}
        self.results = dict(zip(post.cells, run.cells if run else [], strict=False))
        saved, self.unsaved = archive.archived_results(self.project, post)
        self.results |= saved
        self.failures = false_claims(post, run) if run else {}
        if run and run.failure:
            self.failures[post.cells[run.failure.cell]] = run.failure
        self.evidence = Evidence(post, self.article)
        # The plain text of each part whose text is not in the source.
        self.computed: dict[Part, str] = {}
        # Each formula's TeX, with its values, references and number filled in.
        self.tex: dict[Part, str] = {}
        self.ids = {part.label for part in post.parts}
        self.divs, self.footnotes = Divs(self, self.article, self.labels), Footnotes(post)
        self.panels = Panels(self.article, self.labels)
        self.pictures = Pictures(self.project, self.article)
        # The token that a `#refs` block has left for the list of cited works.
        self.references = ""

    def render(self, problems: tuple[Finding, ...] = ()) -> Article:
        post, article = self.post, self.article
        problems = (*problems, *self.labels.findings, *self.citations.findings, *self.unsaved)
        ahead = [self._problem(finding) for finding in problems]
        if is_archive := archive.is_unchecked(post):
            ahead.append(article.block(archive.LABEL))
        blocks = [*ahead, self.blocks(post.pieces).strip("\n")]
        if self.citations.cited and self.references:
            blocks[-1] = blocks[-1].replace(
                self.references, article.block(self.citations.reference_list())
            )
        elif self.citations.cited:
            if not re.search(r"(?im)^#+ (references|bibliography)\b.*\s*\Z", blocks[-1]):
                blocks.append("## References")
            blocks.append(article.block(self.citations.reference_list()))
        if is_archive or post.needs_record or (self.stamp and self.stamp.tests):
            blocks += ["---"] if post.meta.get("format") == "revealjs" else []
            note = archive.NOTE if is_archive else note_html(post, self.run, self.stamp)
            blocks.append(article.block(note))
        if 'class="unchecked"' in post.text:
            blocks.append(article.block('<div data-pp-needs="cells" hidden></div>'))
        if margin := [key for key in _IN_MARGIN if post.meta.get(f"{key}-location") == "margin"]:
            asks = f'data-pp-needs="blocks" data-pp-margin="{" ".join(margin)}"'
            blocks.append(article.block(f"<div {asks} hidden></div>"))
        blocks = [*self.footnotes.above(), *blocks, *self.footnotes.below()]
        article.markdown = "\n\n".join(blocks) + "\n"
        if self.run and post.cells and not article.findings:
            article.notebook = f"assets/notebooks/{post.uri.rpartition('.')[0]}.ipynb"
            words = defaultdict(str, self.computed | self.tex).__getitem__
            works = self.citations.reference_list() if self.citations.cited else ""
            content = notebook(self.project, post, self.run, self.labels, words, works)
            article.assets[article.notebook] = content
        return article

    def _problem(self, finding: Finding) -> str:
        self.article.findings.append(finding)
        return self.article.block(problem_html(finding))

    def link(self, link: Link) -> str:
        if self.post.ordinary:
            return super().link(link)
        return self.pictures.link(link, self.words(link.inner))

    def span(self, span: Span) -> str:
        # With `[words]: address` on the page, it is a link with attributes.
        if plain_words(span.inner) in self.post.link_names:
            return super().span(span)
        return self.divs.span(span, self.words(span.inner))

    def active(self, part: Part) -> str:
        try:
            match part:
                case Claim():
                    words = self.evidence.around(part, self.words(part.inner))
                    return words + "".join(self._failure(part))
                case Cell(inline=True):
                    return self._value(part)
                case Cell():
                    return apart(self._cell(part))
                case Listing():
                    source = listings.resolve(self.project, part)
                    self.computed[part] = source.text
                    tests = self.stamp.tests.get(part.target) if self.stamp else None
                    html = listing_html(self.library.memo, self.project, source, tests, part.fence)
                    return apart([self.article.block(html)])
                case Fence():
                    return self._fence(part)
                case Div(label="refs"):
                    self.references = self.article.block("")
                    return apart([self.blocks(part.inner), self.references])
                case Div():
                    return apart(self.divs.blocks(part))
                case Embed():
                    return (self.article.block if part.block else self.article.inline)(part.text)
                case Note():
                    return self.footnotes.mention(part, self.words(part.inner))
                case Formula():
                    return self._formula(part)
                case Reference():
                    return self._reference(part)
                case Citation():
                    cited = self.citations.html(part)
                    self.computed[part] = plain_text(cited) if cited else part.typed
                    return self.article.inline(cited) if cited else part.typed
                case Heading():
                    words, number = self.words(part.inner), self.labels.sections.get(part, "")
                    plain, linked = plain_words(part.inner, self.computed), self.library.linked
                    return heading_markdown(part, words, plain, number, linked, self.ids)
                case Figure() | Table():
                    return apart(self._figure(part))
        except Fault as fault:
            return "".join(map(self._problem, fault.findings))
        raise TypeError(part)

    def _outputs(self, cell: Cell) -> list[Output]:
        outputs = shown(cell, self.results[cell]) if cell in self.results else []
        return [o for o in outputs if not (cell in self.failures and o.kind == "error")]

    def _failure(self, cell: Cell) -> list[str]:
        if cell not in self.failures:
            return []
        return [self._problem(locate(self.failures[cell], self.post))]

    def _value(self, cell: Cell) -> str:
        outputs = self._outputs(cell)
        self.computed[cell] = text = ESCAPE.sub("", "".join(o.content for o in outputs)).strip()
        if any(output.kind == "text/markdown" for output in outputs):
            markdown = self._markdown(text, cell.place).strip()
            return markdown if _BLOCKS.search(markdown) else self.evidence.around(cell, markdown)
        shown_text = as_text(escape(" ".join(text.split()), quote=False)) if self.run else "…"
        # At the start of a line, these would open a list.
        shown_text = re.sub(r"^-(?= )|(?<=\d)\.(?= |$)", lambda m: f"&#{ord(m[0])};", shown_text)
        return self.evidence.around(cell, shown_text) + "".join(self._failure(cell))

    def _markdown(self, text: str, place: Place) -> str:
        pieces = read_prose(
            text, place, Dialect(None, maths=self.project.typesets, meta=self.post.meta)
        )
        return re.sub(r"8<(?=-)", "8&lt;", self.blocks(pieces)).strip("\n")

    def _cell(self, cell: Cell) -> list[str]:
        article, options = self.article, cell.options
        outputs = shown_outputs(
            article,
            cell,
            self._outputs(cell),
            lambda text: self._markdown(text, cell.place),
            lambda latex: self.typesetter.typeset_output(latex, cell.place),
        )
        if self.run is None and options.eval and options.shows_output:
            outputs = [] if article.findings else [Shown([article.block(_WAITING)], "text")]
        blocks = []
        if options.shows_output and options.eval:
            caption = "".join(self._captions(cell, "caption"))
            listed, is_final = self._captions(cell, "listed"), cell in self.results
            is_final &= cell not in self.failures
            blocks = self.panels.blocks(cell, outputs, caption, listed, is_final=is_final)
        blocks += self._failure(cell)
        notes = self._annotations(cell)
        if cell in self.seamed:
            return [article.block(SEAM), *notes, *blocks, article.block(SEAM)]
        code = [article.block(html)] if (html := code_html(self.library.memo, cell)) else []
        if code and (options.lst_label or options.lst_cap):
            caption = "".join(self._captions(cell, "listing"))
            code = framed(article, self.labels, options.lst_label, caption, code, kind="lst")
        return [*code, *notes, *blocks]

    def _captions(self, cell: Cell, role: str) -> list[str]:
        return [self.words(caption.inner) for caption in captions(cell, role)]

    def _annotations(self, code: Cell | Fence) -> list[str]:
        lists = [block for caption in captions(code, "annotations") for block in caption.inner]
        if not lists:
            return []
        style = "below" if code.options.code_annotations is True else code.options.code_annotations
        opening = opening_tag("div", "pp-annotations", f"pp-annotations--{style}")
        return wrapped(self.article, opening, [self.blocks(lists).strip("\n")])

    def _fence(self, fence: Fence) -> str:
        label = UNCHECKED.replace(">", ' data-pp-needs="cells">', 1)
        above = [self.article.block(label)] if fence.unchecked else []
        if fence.language == "mermaid" and "8<" not in fence.code:
            return apart([*above, self.article.block(diagram_html(fence.code, self.article))])
        # Snippets are expanded by the converter, so they have to pass through it.
        if not has_own_look(fence) or "8<" in fence.code:
            return f"{apart(above)}\n{fence.markdown}" if above else fence.markdown
        html = code_block(self.library.memo, fence, fence.code, fence.language)
        if fence.options.code_fold:
            html = f'<div data-pp-needs="cells">{html}</div>'
        return apart([*above, self.article.block(html), *self._annotations(fence)])

    def _figure(self, part: Figure | Table) -> list[str]:
        caption = self.words(part.inner)
        if isinstance(part, Table):
            body = self.rows(part)
        else:
            alt = without_marks(plain_words(part.inner, self.computed))
            body = self.pictures.link(
                part.picture, as_text(escape(alt, quote=False)), keeps_id=False
            )
            body = self.pictures.link(part.link, body) if part.link else body
        return framed(
            self.article,
            self.labels,
            part.label,
            caption,
            [body],
            kind="tbl" if isinstance(part, Table) else "fig",
            options=part.options,
            column=part.options.column,
            attributes=part.attributes,
        )

    def _formula(self, formula: Formula) -> str:
        def resolved(match: re.Match[str]) -> str:
            number = self.library.find(Reference(formula.place, match[2]), self.post)[2]
            return rf"\text{{({number})}}" if match[1] else rf"\text{{{number}}}"

        def row_tag(match: re.Match[str]) -> str:
            number = self.labels.numbers.get(match[1], ("", ""))[1]
            return rf"\tag{{{number}}}" if by_row and f"{{{number}}}" not in own_tags else ""

        names, by_row = labels_of(formula), bool(_ROWS.search(formula.tex)) and not formula.label
        own_tags = re.findall(r"\\tag\*?(\{[^{}]*\})", formula.tex)
        tex = TEX_LABEL.sub(row_tag, _TEX_REFERENCE.sub(resolved, formula.tex))
        self.words(formula.inner)
        for value in formula.inner:
            # In TeX, a comma between digits is followed by a space, and % starts a comment.
            shown_tex = re.sub(r"(?<=\d),(?=\d)", "{,}", self.computed[value])
            shown_tex = re.sub(r"(?<!\\)%", r"\\%", shown_tex) or r"\ldots"
            tex = FORMULA_VALUE.sub(shown_tex.replace("\\", r"\\"), tex, count=1)
        tag = None
        if names and formula.display and not by_row and not own_tags:
            tag = self.labels.numbers.get(names[0], ("", ""))[1]
        anchors = "".join(f'<span class="pp-anchor" id="{escape(name)}"></span>' for name in names)
        self.tex[formula] = rf"{tex}\tag{{{tag}}}" if tag else tex
        if not self.project.typesets:
            return "\n" + apart([self.article.block(anchors), f"$${self.tex[formula]}$$"]) + "\n"
        html = self.typesetter.typeset(
            tex, display=formula.display, place=formula.place, macros=self.macros, tag=tag
        )
        return self.evidence.around(formula, self.article.inline(anchors + html))

    def _reference(self, reference: Reference) -> str:
        try:
            link = self.library.link(reference, self.post)
        except Fault:
            # On an ordinary page, @sec-team is somebody's handle.
            if not self.post.ordinary or self.labels.numbers:
                raise
            return f"@{reference.target}"
        self.computed[reference] = unescape(link[1 : link.index("](")])
        return link
