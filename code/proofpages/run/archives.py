"""The outputs that were saved with a post when it last ran somewhere else."""

import re
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from proofpages.disk import read_text
from proofpages.findings import Fault
from proofpages.posts.model import Cell
from proofpages.posts.notebooks import Chunk, read_ipynb
from proofpages.posts.post import Post
from proofpages.project import Project
from proofpages.run.inputs.journal import Seen
from proofpages.run.inputs.privacy import secret_values
from proofpages.run.model import PLOTLY, CellRun, Output, is_binary
from proofpages.run.outputs.charts import chart
from proofpages.run.outputs.cleaning import MASK, Scrubber
from proofpages.run.outputs.transcript import TooMuch, Transcript
from proofpages.run.outputs.widgets import WIDGET
from proofpages.run.store.records import record_path

# A Markdown post has no room for outputs, so this notebook in its record's folder holds them.
SAVED = "saved.ipynb"
_WIDGET_STATES = "application/vnd.jupyter.widget-state+json"
_NO_STATE = "[A widget, whose state was not saved]"

# The machine that made these outputs is gone, so its folders and secrets are known by their shape.
_PATH_START = r"(?:(?<![\w./+~:\\-])|(?<=file://)|(?<=\dm))"
_FOLDERS = r"(?:[A-Za-z]:|~)?(?:[/\\]{1,2}[\w.@+-]+){1,20}?[/\\]{1,2}"
# Each with a word that it cannot do without, since saved HTML may be megabytes long.
_ELSEWHERE = [
    ("-packages", rf"{_PATH_START}{_FOLDERS}(?:site|dist)-packages\b", "site-packages"),
    ("lib/python3", rf"{_PATH_START}{_FOLDERS}lib/python3\.\d+\b", "python"),
    ("/home/", rf"{_PATH_START}/home/[\w.@-]+", "~"),
    ("/Users/", rf"{_PATH_START}(?:/mnt/[a-z])?/Users/[\w.@-]+", "~"),
    ("Users", r"\b[A-Za-z]:([/\\]{1,2})Users\1(?:[\w. -]{1,40}(?=\1)|[\w.-]+)", "~"),
]
_TOKENS = re.compile(
    r"""(?x)(?:(?<![A-Za-z0-9+/_-])|(?<=\dm))(?:
        hf_[A-Za-z0-9]{30,} | sk-(?=[\w-]{0,60}[A-Z])[\w-]{32,} | gh[pousr]_[A-Za-z0-9]{36,}
      | github_pat_\w{40,} | glpat-[\w-]{20,} | xox[abprs]-[\w-]{20,} | AIza[\w-]{35}
      | A[KS]IA[A-Z0-9]{16}(?![\w+/]) | eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,}
    )"""
)
# The first group stays: a name such as API_KEY, or an address up to its password.
_NAMED_SECRETS = re.compile(
    r"""(?x)(
        (?:SECRET|PASSWORD|TOKEN|_KEY|[Aa]pi_?[Kk]ey|[Pp]assword)
        (?:=|(?:["']|&quot;|&\#x27;):\ ?(?=["'&]))(?:["']|&quot;|&\#x27;)?
      | Bearer\ (?=[\w.-]{20}) | ://[\w.-]{1,64}:(?=[^\s/@]{6,200}@)
    )[^\s"'&<>,@()\\]{6,}"""
)


def saved_path(project: Project, uri: str) -> Path:
    """Returns where the saved outputs of the Markdown post at `uri` are kept."""
    return record_path(project, uri).with_name(SAVED)


def saved_results(project: Project, post: Post) -> dict[Cell, CellRun]:
    """Returns the saved outputs by cell, with no secret or local path. They may hold scripts."""
    cells = [cell for cell in post.all(Cell) if cell.code]
    path = saved_path(project, post.uri)
    chunks: dict[Cell, Chunk] = {}
    metadata: dict[str, Any] = {}
    if post.form == ".ipynb":
        own, metadata = read_ipynb(read_text(post.path, post.name), post.name)
        by_number = {chunk.place.cell: chunk for chunk in own if chunk.kind == "code"}
        in_cells = (cell for cell in cells if cell.place.path == post.name)
        chunks = {c: by_number[c.place.cell] for c in in_cells if c.place.cell in by_number}
    if path.is_file():
        beside, _ = read_ipynb(read_text(path, project.name(path)), project.name(path))
        chunks = _by_code(cells, beside) | {c: x for c, x in chunks.items() if x.outputs}
    clean = _Cleaner(project)
    results = {}
    for cell, chunk in chunks.items():
        outputs = [clean(output) for output in _outputs(chunk, metadata)]
        results[cell] = CellRun(cell.code, outputs, inline=cell.inline)
    return results


def _by_code(cells: list[Cell], chunks: list[Chunk]) -> dict[Cell, Chunk]:
    """An edited cell gets no outputs, rather than those of other code."""
    waiting: dict[str, list[Chunk]] = {}
    for chunk in reversed(chunks):
        waiting.setdefault(chunk.source.strip(), []).append(chunk)
    found = {}
    for cell in cells:
        if same := waiting.get(cell.code.strip()):
            found[cell] = same.pop()
    return found


def _outputs(chunk: Chunk, metadata: dict[str, Any]) -> list[Output]:
    """Saved outputs are a kernel's messages, so they are gathered just as fresh ones are."""
    transcript = Transcript()
    transcript.begin()
    try:
        models = (metadata.get("widgets") or {}).get(_WIDGET_STATES) or {}
        # Jupyter nests them one level deeper than Colab.
        for name, model in models.get("state", models).items() if chunk.outputs else ():
            transcript.widgets[name] = model["state"]
        for saved in chunk.outputs:
            sent = _as_sent(saved, transcript)
            if page := _own_page(sent.get("data", {})):
                transcript.cells[-1].append(page)
            else:
                transcript.take(saved["output_type"], sent)
        return transcript.outputs(0)
    except TooMuch as limit:
        raise Fault.at(chunk.place, f"this cell {limit}", "Clear its saved output.") from None
    except (KeyError, TypeError, AttributeError, ValueError, IndexError):
        remedy = "Save the notebook again from Jupyter, or clear this cell's output."
        raise Fault.at(chunk.place, "this cell's saved output is malformed", remedy) from None


def _as_sent(saved: dict[str, Any], transcript: Transcript) -> dict[str, Any]:
    if saved["output_type"] == "stream":
        name = "stderr" if saved.get("name") == "stderr" else "stdout"
        return {"name": name, "text": "".join(saved["text"])}
    if saved["output_type"] == "error":
        # Its count of executions is no number of a cell here.
        lines = [re.sub(r"Cell (\S*)In ?\[\d+\]", r"\1In this cell", x) for x in saved["traceback"]]
        return {**saved, "traceback": lines}
    data: dict[str, Any] = {}
    for kind, content in (saved.get("data") or {}).items():
        kind = kind if kind in (PLOTLY, WIDGET) else kind.lower()
        data[kind] = content if "json" in kind else "".join(content)
    if WIDGET in data and data[WIDGET]["model_id"] not in transcript.widgets:
        del data[WIDGET]
        data["text/plain"] = _NO_STATE
    return {"data": data, "metadata": saved.get("metadata")}


def _own_page(data: dict[str, Any]) -> Output | None:
    """A chart's saved HTML, as the library that would draw its data may be long gone."""
    markup = data.get("text/html", "")
    if "<script" not in markup or (PLOTLY in data and find_spec("plotly")):
        return None
    return Output("text/html", markup) if chart(data, markup, "") else None


class _Cleaner:
    def __init__(self, project: Project) -> None:
        self.scrub = Scrubber(project.root)
        self.secrets = secret_values(Seen(), in_traceback=False)

    def __call__(self, output: Output) -> Output:
        if not is_binary(output.kind):
            output.content = self._text(output.content).replace("\r\n", "\n")
            output.plain = self._text(output.plain)
        return output

    def _text(self, text: str) -> str:
        text = self.scrub(text, self.secrets)
        for word, pattern, name in _ELSEWHERE:
            if word in text:
                text = re.sub(pattern, name, text)
        return _NAMED_SECRETS.sub(rf"\1{MASK}", _TOKENS.sub(MASK, text))
