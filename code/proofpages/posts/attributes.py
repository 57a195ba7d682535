"""Attributes in braces, as Pandoc and Python-Markdown both write them: `{#id .class key="x"}`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

_ONE = r"""(?:[#.][\w.:-]+|[\w-]+=(?:"(?:\\"|[^"])*+"|'[^']*'|[^\s{}]+)|-)"""
BRACED = rf"\{{:?\s*{_ONE}(?:\s+{_ONE})*\s*\}}"
_WORD = re.compile(r"""([^\s={}:][^\s={}]*)(=(?:"((?:\\"|[^"])*+)"|'([^']*)'|([^\s{}]*)))?""")


@dataclass(frozen=True)
class Attributes:
    classes: tuple[str, ...] = ()
    values: Mapping[str, str] = field(default_factory=dict)

    def without(self, *names: str) -> "Attributes":
        """Returns them less the classes and values of these names."""
        classes = tuple(name for name in self.classes if name not in names)
        return Attributes(classes, {k: value for k, value in self.values.items() if k not in names})

    def braced(self, label: str = "") -> str:
        """Returns them as Python-Markdown reads them, or "" if there are none."""
        words = [f"#{label}"] if label else []
        words += [f".{name}" for name in self.classes]
        for key, value in self.values.items():
            mark = "'" if '"' in value and "'" not in value else '"'
            one_line = value.replace("\n", " ").replace(mark, "&quot;")
            words.append(f"{key}={mark}{one_line}{mark}")
        # With a space, since `{#` would open a comment for plugins that run pages through Jinja.
        return f"{{ {' '.join(words)} }}" if words else ""


def read_attributes(typed: str) -> tuple[str, Attributes]:
    """Returns the id, and the rest. A bare word is a class."""
    classes, values = [], {}
    for name, has_value, *spellings in _WORD.findall(typed):
        if has_value:
            values[name] = "".join(spellings).replace('\\"', '"')
        elif name.startswith("#"):
            values["id"] = name[1:]
        else:
            classes.append("unnumbered" if name == "-" else name.removeprefix("."))
    return values.pop("id", ""), Attributes(tuple(classes), values)


def css_length(typed: str) -> str:
    """Returns a width or height as CSS wants it. Without a unit, it is in pixels."""
    return f"{typed}px" if typed.replace(".", "").isdecimal() else typed
