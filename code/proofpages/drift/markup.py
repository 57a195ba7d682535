"""HTML, SVG and chart data, brought to a form in which only real changes show."""

import json
import re
from typing import Any

_GENERATED = re.compile(r"\b(?:[mp][0-9a-f]{10}|image[0-9a-f]{10}|T_[0-9a-f]{5})|[0-9a-f]{32}\b")
_ID = re.compile(r"""\b(?:id|for)=["']([^"']+)["']""")
_PICTURE = re.compile(r"data:image/(?:png|jpeg|webp|gif);base64,\s*([A-Za-z0-9+/=\s\\]+)")
_DERIVED = re.compile(r'<img data-pp-derived src="[^"]*"')


def split_markup(markup: str) -> tuple[str, list[str]]:
    """The markup with its ids numbered in order, and the pictures embedded in it."""
    markup = _DERIVED.sub("<img", markup)  # drawn from numbers that are compared themselves
    pictures = _PICTURE.findall(markup)
    markup = _PICTURE.sub("<picture>", markup)
    names: dict[str, str] = {}
    made_up = {name for name in _ID.findall(markup) if re.search(r"\d", name)}

    def numbered(match: re.Match[str]) -> str:
        return names.setdefault(match[0], f"id{len(names)}")

    markup = _GENERATED.sub(numbered, markup)
    markup = re.sub(
        r"""(?<=["'#])[\w-]{6,}(?=["' .)])""",
        lambda m: numbered(m) if m[0] in made_up else m[0],
        markup,
    )
    markup = re.sub(r"(?<=<progress value=\")[\d.]+", "", markup)
    return markup.replace("&lt;", "<") if "pp-widget" in markup else markup, pictures


def flatten(document: str) -> str:
    """JSON as one `path: value` a line."""

    def lines(value: Any, path: str) -> list[str]:
        if isinstance(value, dict):
            return [x for key, item in value.items() for x in lines(item, f"{path}.{key}")]
        if isinstance(value, list):
            return [x for at, item in enumerate(value) for x in lines(item, f"{path}[{at}]")]
        return [f"{path[1:]}: {value}"]

    return "\n".join(lines(json.loads(document), ""))
