"""How to cite a post: as a line of text, and as BibTeX."""

import re
import unicodedata
from datetime import date

from proofpages.site.theme.pages import Data

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
SMALL_WORDS = frozenset({"a", "an", "the", "on", "of", "in", "to"})
LATEX = str.maketrans(
    {
        **{sign: f"\\{sign}" for sign in "&%$#_"},
        # BibTeX counts braces even after a backslash, so a lone one has to be spelt out.
        "{": r"\textbraceleft{}",
        "}": r"\textbraceright{}",
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
    }
)


def citation(title: str, authors: list[str], day: date, site: str, url: str, doi: str) -> Data:
    names = ", ".join([*authors[:-2], " and ".join(authors[-2:])]) or site
    stop = "" if title.endswith((".", "?", "!")) else "."
    link = f"https://doi.org/{doi}" if doi else url
    fields = {
        "author": " and ".join(map(_name, authors)) or f"{{{site.translate(LATEX)}}}",
        # The inner braces keep capitals, as in CycleGAN.
        "title": f"{{{title.translate(LATEX)}}}",
        "howpublished": site.translate(LATEX),
        "year": str(day.year),
        "url": url,
        "doi": doi,
    }
    lines = [f"  {name} = {{{value}}}," for name, value in fields.items() if value]
    lines.insert(4, f"  month = {MONTHS[day.month - 1]},")
    return {
        "text": f"{names} ({day.year}). “{title}{stop}” {site}. {link}".strip(),
        "bibtex": "\n".join([f"@misc{{{_key(title, authors or [site], day)},", *lines, "}"]),
    }


def _name(name: str) -> str:
    """Braced where BibTeX would take it for several people, or refuse its commas."""
    escaped = name.translate(LATEX)
    return f"{{{escaped}}}" if " and " in name.lower() or name.count(",") > 1 else escaped


def _key(title: str, authors: list[str], day: date) -> str:
    """Surname, year and first word, as Google Scholar makes its keys."""
    surname = _words(authors[0].partition(",")[0])[-1:] or ["post"]
    first = [word for word in _words(title) if word not in SMALL_WORDS][:1]
    return "".join([*surname, str(day.year), *first])


def _words(text: str) -> list[str]:
    letters = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return re.findall(r"[a-z0-9]+", letters.lower())
