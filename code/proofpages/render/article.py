"""A rendered post: Markdown, the HTML that it holds places for, and the files that it needs.

Finished HTML never passes through the Markdown converter, so printed text stays text whatever
it looks like, and a long output costs nothing to convert.
"""

import re
from dataclasses import dataclass, field

from proofpages.findings import Finding
from proofpages.posts.reading import asset_uri, relative

# Private-use characters, which Markdown and its extensions leave alone.
_TOKEN = "\ue0f0(\\d+)\ue0f1"
_ALONE = re.compile(f"<p>{_TOKEN}</p>|{_TOKEN}")
TOKEN = re.compile(_TOKEN)
_MARKUP = re.compile(r"(<(script|style)\b.*?</\2>)|(<[^<>]*>)|[^<]+", re.S)
_MEANS_SOMETHING = re.compile(r"[\\`*_{}\[\]$@~^=+|\"'!:\n\t]|(?<!&)#|-(?=-)|\.(?=\.)|(?<=www)\.")


def _entity(match: re.Match[str]) -> str:
    return f"&#{ord(match[0])};"


def as_text(html: str) -> str:
    """Escaped text in which Markdown finds no syntax either."""
    return _MEANS_SOMETHING.sub(_entity, html)


@dataclass
class Article:
    uri: str
    markdown: str = ""
    fragments: list[str] = field(default_factory=list)
    blocks: set[int] = field(default_factory=set)
    assets: dict[str, bytes] = field(default_factory=dict)
    # The post as a notebook: a key of `assets`.
    notebook: str = ""
    findings: list[Finding] = field(default_factory=list)

    def inline(self, html: str) -> str:
        """The token that stands for `html` in the Markdown."""
        self.fragments.append(html)
        return f"\ue0f0{len(self.fragments) - 1}\ue0f1"

    def block(self, html: str) -> str:
        """The same for a token that will stand alone, as a paragraph."""
        self.blocks.add(len(self.fragments))
        return self.inline(html)

    def publish(self, content: bytes, mime: str) -> str:
        """A link to `content`, written from the post's source file like the author's own."""
        self.assets[uri := asset_uri(content, mime)] = content
        return relative(uri, self.uri)

    def fill(self, html: str) -> str:
        def fragment(match: re.Match[str]) -> str:
            number = int(match[1] or match[2])
            if number >= len(self.fragments):
                return match[0]
            filled = self.fragments[number].replace(' markdown="block">', ">", 1)
            return f"<p>{filled}</p>" if match[1] and number not in self.blocks else filled

        return _ALONE.sub(fragment, html) if self.fragments else html

    def plain(self) -> str:
        """Markdown that needs no filling, for a host without our plugin."""

        def armoured(match: re.Match[str]) -> str:
            if match[1]:
                return match[1]
            if match[3]:
                tag = re.sub(
                    r'"[^"]*"|\n',
                    lambda m: m[0].replace("\n", "&#10;" if m[0][0] == '"' else " "),
                    match[3],
                )
                return re.sub(r"[\\`\[$|]", _entity, tag)
            return as_text(match[0])

        def fragment(match: re.Match[str]) -> str:
            return _MARKUP.sub(armoured, self.fragments[int(match[1])])

        return TOKEN.sub(fragment, self.markdown)
