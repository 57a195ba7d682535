"""The text of a post or page, whichever of the template's layouts it has."""

import json
import re
from urllib.parse import unquote

from proofpages.adopt.jekyll import formulas, guard, kramdown, notebooks, slides
from proofpages.adopt.jekyll.conversion import Conversion
from proofpages.adopt.jekyll.text import Text
from proofpages.adopt.jekyll.tidying import without_idle_footnotes
from proofpages.findings import Fault, nearest

# By layout: the front matter that names the data, and the function that shows it.
SCENES = {"projector": ("dataset", "projector"), "plysurface": ("plydata", "surface")}
SNIPPET = re.compile(r"^([ \t>]*)(?=-+8<-+)", re.M)


def convert(text: Text, to: Conversion) -> str:
    layout = to.document.text("layout")
    if layout == "slide":
        return finish(f"{kramdown.MORE}\n\n{slides.convert(text, to)}", to)
    body = _article(text, to)
    body = finish(kramdown.with_excerpt(body) if to.document.is_post else body, to)
    if layout in SCENES:
        return f"{body or kramdown.MORE}\n\n{_scene(*SCENES[layout], to)}"
    return body


def finish(body: str, to: Conversion) -> str:
    # A row of scissors would now include a file.
    body = SNIPPET.sub(r"\1;", body)
    body = without_idle_footnotes(formulas.settle_references(body, to)).strip()
    return guard.made_safe(body, to)


def _article(text: Text, to: Conversion) -> str:
    site, document = to.links.site, to.document
    name = document.text("notebookfilename") if document.text("layout") == "notebook" else ""
    name = re.sub(r"\.(json|ipynb)$", "", name)
    notebook, path = None, site.data_files.get(name, "")
    if path:
        try:
            notebook = notebooks.read(name, to)
        except Fault as fault:
            (why,) = fault.findings
            remedy = f"Mend it and import again, or copy its content into docs/{to.path}."
            to.report(why.place, f"the notebook was left out: {why.problem}", remedy)
    elif name:
        to.report(
            document.place("notebookfilename"),
            f"there is no _data/{name}.json, so the post has only its own text, as before",
            f"{nearest(name, site.data_files)}To show one, correct this and import again.",
        )
    texts = [text, *(notebooks.prose(notebook, path).values() if notebook else ())]
    lower = any(map(kramdown.has_title_heading, texts))
    own = (kramdown.convert_html if document.is_html else kramdown.convert)(text, to, lower=lower)
    saved = notebooks.convert(notebook, path, to, lower=lower) if notebook else ""
    return f"{own}\n\n{saved}".strip()


def _scene(key: str, function: str, to: Conversion) -> str:
    from proofpages import scenes

    named, place = to.document.text(key), to.document.place(key)
    remedy = f"Put the file in docs/, and show it from a cell with proofpages.{function}(PATH)."
    link = to.links.file(named, to.path, place) if named else ""
    if link is None:
        return ""
    source = to.links.source_of(link, to.path)
    if not source:
        to.report(place, f"the 3D view was left out: `{key}` names no file of the site", remedy)
        return ""
    try:
        getattr(scenes, function)(source)
    except ValueError as error:
        why = str(error).replace(f"{to.links.site.root}/", "")
        to.report(place, "the 3D view was replaced by a link to its data", remedy, why)
        return f"[Download the data]({link})"
    call = f"proofpages.{function}({json.dumps(unquote(link), ensure_ascii=False)})"
    return f"```{{python}}\n#| echo: false\nimport proofpages\n\n{call}\n```"
