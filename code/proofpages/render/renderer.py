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
    captions,
)
from proofpages.posts.post import Post
from proofpages.posts.prose import read_prose
from proofpages.posts.titles import plain_words
from proofpages.posts.writing import Writer
from proofpages.render import archive
from proofpages.render.article import Article, as_text
from proofpages.render.citations.mentions import Citations, Library
from proofpages.render.code import listing_html
from proofpages.render.divs import Divs
from proofpages.render.download import notebook
from proofpages.render.evidence import Evidence
from proofpages.render.fences import annotations, fence_markdown
from proofpages.render.footnotes import Footnotes
from proofpages.render.frames import apart, framed
from proofpages.render.headings import WORKS_TITLE, heading_markdown
from proofpages.render.labels import labels_of
from proofpages.render.maths.numbering import filled_in
from proofpages.render.maths.typesetter import Typesetter
from proofpages.render.note import note_html
from proofpages.render.outputs.cells import code_html, problem_html, shown_outputs
from proofpages.render.outputs.panels import Panels, Shown
from proofpages.render.outputs.review import review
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
# Markdown that is more than words, which no span can hold.
_BLOCKS = re.compile(r"\n|\A(?:#|>|<[a-z]|[-+*] |\d+\. |!!!)")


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
        # The Markdown of the author's own heading for that list.
        self.works_heading = ""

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
            if not (self.works_heading and blocks[-1].rstrip().endswith(self.works_heading)):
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
                    return fence_markdown(self.library.memo, part, self.article, self)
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
                    written = heading_markdown(part, words, plain, number, linked, self.ids)
                    if WORKS_TITLE.match(plain):
                        self.works_heading = written
                    return written
                case Figure():
                    return apart(self._figure(part))
                case Table():
                    caption = self.words(part.inner)
                    return apart(self.divs.framed(part, caption, [self.rows(part)], "tbl"))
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
        given = self._outputs(cell)
        review(given, cell.place)
        outputs = shown_outputs(
            article,
            cell,
            given,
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
        notes = annotations(cell, article, self)
        if cell in self.seamed:
            return [article.block(SEAM), *notes, *blocks, article.block(SEAM)]
        code = [article.block(html)] if (html := code_html(self.library.memo, cell)) else []
        if code and (options.lst_label or options.lst_cap):
            caption = "".join(self._captions(cell, "listing"))
            code = framed(article, self.labels, options.lst_label, caption, code, kind="lst")
        return [*code, *notes, *blocks]

    def _captions(self, cell: Cell, role: str) -> list[str]:
        return [self.words(caption.inner) for caption in captions(cell, role)]

    def _figure(self, figure: Figure) -> list[str]:
        caption = self.words(figure.inner)
        alt = without_marks(plain_words(figure.inner, self.computed))
        body = self.pictures.link(figure.picture, as_text(escape(alt, quote=False)), keeps_id=False)
        body = self.pictures.link(figure.link, body) if figure.link else body
        return self.divs.framed(figure, caption, [body], "fig")

    def _formula(self, formula: Formula) -> str:
        def number_of(label: str) -> str:
            return self.library.find(Reference(formula.place, label), self.post)[2]

        self.words(formula.inner)
        values, names = [self.computed[value] for value in formula.inner], labels_of(formula)
        tex, tag = filled_in(formula, self.labels, number_of, values)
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
