"""Inline footnotes, `^[like this]`, written as Markdown's own."""

import re

from proofpages.posts.model import Note, Text
from proofpages.posts.post import Post

MENTION = re.compile(r"\[\^([^\]]+)\]")


class Footnotes:
    def __init__(self, post: Post) -> None:
        self.post = post
        self.names = {note: f"note-{number}" for number, note in enumerate(post.all(Note), 1)}
        self.written: dict[str, str] = {}

    def mention(self, note: Note, words: str) -> str:
        """Returns the mark that stands for the note, and keeps its words for the end."""
        name = self.names.setdefault(note, f"note-{len(self.names) + 1}")
        self.written[name] = words.strip().replace("\n", "\n    ")
        return f"[^{name}]"

    def below(self) -> list[str]:
        """Returns the definitions of the notes that were mentioned."""
        return [f"[^{name}]: {words}" for name, words in self.written.items()]

    def above(self) -> list[str]:
        """Returns stand-in definitions that put all footnotes in reading order, as Quarto does.

        Python-Markdown numbers a footnote where it is first defined, and shows its last text.
        """
        if not self.written and self.post.form != ".qmd":
            return []
        mentioned = []
        for part in self.post.parts:
            if isinstance(part, Note):
                mentioned.append(self.names[part])
            elif isinstance(part, Text):
                mentioned += re.findall(f"{MENTION.pattern}(?!:)", part.text)
        defined = [*self.post.footnotes, *self.written]
        known = set(defined)
        in_order = [name for name in dict.fromkeys(mentioned) if name in known]
        return [] if in_order == defined else [f"[^{name}]: …" for name in in_order]
