"""File names made from titles."""

import re
import unicodedata
from collections.abc import Iterable

LONGEST = 60


def slug(title: str) -> str:
    """Lower-case words joined by hyphens. Latin letters lose their accents; other scripts stay."""
    letters = (
        plain if (plain := unicodedata.normalize("NFKD", letter)[0]).isascii() else letter
        for letter in unicodedata.normalize("NFKC", title).casefold()
        if letter not in "'’"
    )
    kept = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in letters)
    name = "-".join(kept.split())
    return name if len(name) <= LONGEST else re.sub(r"-[^-]*$", "", name[: LONGEST + 1])[:LONGEST]


class Names:
    """Hands out each name once."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self.taken = set(taken)

    def take(self, title: str, fallback: str) -> str:
        name = base = slug(title) or fallback
        number = 1
        while name in self.taken:
            number += 1
            name = f"{base}-{number}"
        self.taken.add(name)
        return name
