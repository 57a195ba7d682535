"""Of the forms in which a kernel offers a value, the one that a page shows."""

import base64
import io
import json
import re
from contextlib import suppress
from typing import Any

from proofpages.displays import BARE_HTML
from proofpages.explorer.choices import EXPLORE
from proofpages.html import svg_attributes
from proofpages.run.model import Output, is_binary
from proofpages.run.outputs.animations import animation
from proofpages.run.outputs.charts import chart, is_loader
from proofpages.run.plotted import without_date

SCRIPT = "application/javascript"
MERMAID = "text/vnd.mermaid"
PDF = "application/pdf"
# In JupyterLab's order, so that a page shows what its author saw.
_PREFERRED = (
    *(BARE_HTML, "text/html", "text/markdown", MERMAID, "text/latex", "image/svg+xml"),
    *("image/png", "image/jpeg", "image/gif", "image/webp", "application/json"),
)
_LAST_RESORTS = (SCRIPT, "text/javascript", PDF)


def choose(data: dict[str, Any], metadata: dict[str, Any]) -> list[Output]:
    """The one output that stands for a display, or none for a library's loader."""
    plain, html = _text(data.get("text/plain", "")), _text(data.get("text/html", ""))
    if EXPLORE in data:
        return [Output(EXPLORE, json.dumps(data[EXPLORE], ensure_ascii=False))]
    if drawn := chart(data, html, _text(data.get(SCRIPT, ""))) or animation(html):
        return [drawn]
    if is_loader(data, html):
        return []
    kinds = (*_PREFERRED, *filter(is_binary, data), *_LAST_RESORTS)
    kind = next((kind for kind in kinds if kind in data), None)
    if kind is None:
        return _unknown(data, plain)
    if kind == "application/json":
        return [Output(kind, json.dumps(data[kind], indent=2, ensure_ascii=False))]
    content = _text(data[kind])
    if kind.endswith("javascript"):
        return [Output(SCRIPT, content)]
    if kind == "text/html" and _is_rich_text(content, plain):
        return [Output("stdout", plain)]
    if kind.endswith("html"):
        return [Output(kind, content, plain if _is_telling(plain) else "")]
    if is_binary(kind) or kind == PDF:
        try:
            content = base64.b64encode(base64.b64decode(content)).decode()
        except ValueError:
            return [Output("stderr", f"This {kind} output is not Base64, and cannot be shown.")]
    elif kind == "image/svg+xml":
        content = without_date(content)
    output = Output(kind, content)
    if kind.startswith("image/"):
        own = metadata.get(kind)
        _describe(output, own if isinstance(own, dict) else metadata)
    return [output]


def _text(content: Any) -> str:
    """A notebook file holds text as a list of lines."""
    return "".join(map(str, content)) if isinstance(content, list) else str(content)


def _is_telling(plain: str) -> bool:
    """Whether text says more than a name in angle brackets."""
    return bool(plain) and not re.fullmatch(r"<.*>", plain)


def _unknown(data: dict[str, Any], plain: str) -> list[Output]:
    """Plain text if there is some worth showing, or else an output that the build will report."""
    others = [kind for kind in data if kind != "text/plain"]
    says_nothing = not plain or re.fullmatch(r"<[\w.]+( object)?( at 0x\w+)?>", plain)
    if not (others and says_nothing):
        return [Output("text/plain", plain)] if plain else []
    content = data[others[0]]
    text = json.dumps(content) if "json" in others[0] else _text(content)
    return [Output(others[0], text.strip() or "{}")]


def _describe(picture: Output, asked: dict[str, Any]) -> None:
    """Gives a picture the words and the size that its author asked for."""
    picture.plain = str(asked.get("alt") or "")
    if share := re.fullmatch(r"(\d+(?:\.\d+)?)%", str(asked.get("width"))):
        picture.percent = round(float(share[1]))
    width, height = _pixels(asked.get("width")), _pixels(asked.get("height"))
    if not (width and height):
        width, height = _size(picture, width, height)
    picture.width, picture.height = width, height


def _pixels(length: Any) -> int:
    found = re.fullmatch(r"(\d+(?:\.\d+)?)(?:px)?", str(length))
    return round(float(found[1])) if found else 0


def _size(picture: Output, width: int, height: int) -> tuple[int, int]:
    """The size to show a picture at, given the side that the author asked for, if any."""
    natural = 0.0, 0.0
    if is_binary(picture.kind):
        from PIL import Image  # A build that runs nothing does without it.

        with suppress(OSError, Image.DecompressionBombError):
            natural = Image.open(io.BytesIO(picture.data)).size
    else:
        drawing = svg_attributes(picture.content)
        natural = _length(drawing.get("width", "")), _length(drawing.get("height", ""))
    if not all(natural):
        return width, height
    zoom = width / natural[0] or height / natural[1] or 1
    return round(natural[0] * zoom), round(natural[1] * zoom)


def _length(side: str) -> float:
    """A drawing's side in pixels, or 0 for one in any unit but those and points."""
    found = re.fullmatch(r"(\d{0,9}\.?\d{1,30})(pt|px)?", side)
    if not found:
        return 0
    scale = 4 / 3 if found[2] == "pt" else 1
    return float(found[1]) * scale


def _is_rich_text(html: str, plain: str) -> bool:
    """Rich, and so `model.summary()`, offers terminal text whose HTML suits light pages only."""
    return html.startswith('<pre style="white-space:pre;overflow-x:auto') and bool(plain)
