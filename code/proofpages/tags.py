"""Tags in a piece of HTML: keeping them to it, as Jupyter does in each cell, or dropping some."""

import re
from collections import Counter

_TAG = re.compile(
    r"(?is)<!--.*?-->|<(script|style|textarea)\b.*?</\1>|<(?P<end>/?)(?P<name>[a-z][\w-]*)[^<>]*>"
)
# Those that last beyond their paragraph when left open.
_LASTING = re.compile(
    "div|details|center|section|aside|blockquote|figure|table|[uod]l|pre|p|form|article|h[1-6]"
    "|[bius]|em|strong|font|a|code|small|big|su[bp]"
)
_CODE = re.compile(r"(?s)<pre>.*?</pre>")
_COLOURS = re.compile(r"</?span[^>]*>")


class Balance:
    """Fed HTML bit by bit, it drops the closing tags that close nothing of its own."""

    def __init__(self) -> None:
        self.open: list[str] = []
        self.count = Counter[str]()

    def feed(self, html: str) -> str:
        return _TAG.sub(self._tag, html)

    def _tag(self, tag: re.Match[str]) -> str:
        name = (tag["name"] or "").lower()
        if not _LASTING.fullmatch(name) or tag[0].endswith("/>"):
            return tag[0]
        if not tag["end"]:
            self.open.append(name)
            self.count[name] += 1
            return tag[0]
        if not self.count[name]:
            return ""
        inner = []
        while (last := self.open.pop()) != name:
            inner.append(last)
        self.count.subtract([name, *inner])
        return "".join(f"</{each}>" for each in inner if each != "p") + tag[0]

    def closing(self) -> str:
        return "".join(f"</{name}>" for name in reversed(self.open))


def balanced(html: str) -> str:
    balance = Balance()
    return balance.feed(html) + balance.closing()


def uncoloured(html: str) -> str:
    """Most of a post's tags are the colours of its code, which mean nothing off the page."""
    return _CODE.sub(lambda code: _COLOURS.sub("", code[0]), html)
