"""How a work is written in citations and in the reference list."""

import re
from functools import lru_cache
from html import escape
from urllib.parse import quote, unquote

from pybtex.bibtex.utils import split_name_list
from pybtex.database import Person

from proofpages.render.citations.tex_text import plain

_MOST_NAMES = 10
THESES = {
    "phdthesis": "PhD thesis",
    "mastersthesis": "Master’s thesis",
    "mathesis": "Master’s thesis",
}
_ARXIV_ID = r"(\d{4}\.\d{4,5}(?:v\d+)?|[a-z-]+(?:\.[A-Z]{2})?/\d{7}(?:v\d+)?)"
_ARXIV = re.compile(rf"(?:arxiv[:.] ?|arxiv\.org/(?:abs|pdf)/|^abs/){_ARXIV_ID}", re.IGNORECASE)
_WEB_ADDRESS = re.compile(r"https?://[^\s{}]+", re.IGNORECASE)
_ADDRESS_MARKUP = re.compile(r"\\url|\\(?=[_%&#~$])|\{\}")


def write(key: str, fields: dict[str, str]) -> tuple[str, str, str, str]:
    """The work's short authors, its year, and its entry as HTML and as text."""

    def field(*names: str) -> str:
        return next((plain(fields[name]) for name in names if name in fields), "")

    def full_title(prefix: str) -> str:
        return ": ".join(filter(None, [field(f"{prefix}title"), field(f"{prefix}subtitle")]))

    title = full_title("")
    short, names = _names(fields.get("author") or fields.get("editor", ""))
    if names and "author" not in fields:
        names += ", editors" if " and " in fields["editor"] else ", editor"
    dated = re.search(r"\d{4}", field("date"))
    year = field("year") or (dated[0] if dated else "n.d.")
    label, address = _link(fields)

    holder = full_title("journal") or full_title("book") or full_title("main")
    if holder == title:  # A volume repeats its title, for the sake of BibTeX's `crossref`.
        holder = ""
    venue = field("journal") or holder or field("eventtitle", "howpublished")
    # The link says the same.
    if _WEB_ADDRESS.fullmatch(venue) or (label.startswith("arXiv:") and _ARXIV.search(venue)):
        venue = ""
    volume, number = field("volume"), field("number", "issue")
    issue = f"{volume}({number})" if volume and number else volume or number
    kind = field("type") or fields["@"]
    details = [
        THESES.get(kind, field("type")),
        "" if _ARXIV.match(volume) else issue,
        re.sub(r" ?[-–]+ ?", "–", field("pages")),
        field("school", "institution") or ("" if venue else field("publisher", "organization")),
    ]
    if details[-1] == "arXiv":
        details.pop()
    rest = ", ".join(filter(None, details))

    lead = f"{names} ({year})." if names else f"{_sentence(title or key)} ({year})."
    opening = f"{lead} {_sentence(title)}" if names and title else lead
    ending = f", {_sentence(rest)}" if venue and rest else _sentence(venue + rest)[len(venue) :]
    html = [
        escape(opening),
        (f"<i>{escape(venue)}</i>" if venue else "") + escape(ending),
        f'<a href="{escape(address)}">{escape(label)}</a>' if address else "",
    ]
    text = [opening, venue + ending, label]
    short = short or field("organization", "institution", "shorttitle") or title or key
    return short, year, " ".join(filter(None, html)), " ".join(filter(None, text))


def without_markup(address: str) -> str:
    """Returns an address less the TeX that protects its signs."""
    return _ADDRESS_MARKUP.sub("", address)


def _sentence(text: str) -> str:
    return text if not text or text[-1] in ".?!" else f"{text}."


def _names(field: str) -> tuple[str, str]:
    """Names as a citation gives them, and as the reference list does."""
    names = [name for name in split_name_list(field) if plain(name).strip(", ")]
    more = len(names) > _MOST_NAMES or "others" in names
    people = [_person(name) for name in names[:_MOST_NAMES] if name != "others"]
    if not people:
        return "", ""
    surnames, full = zip(*people, strict=True)
    if more:
        return f"{surnames[0]} et al.", f"{', '.join(full)} et al."
    if len(people) == 1:
        return people[0]
    short = " and ".join(surnames) if len(people) == 2 else f"{surnames[0]} et al."
    return short, f"{', '.join(full[:-1])} and {full[-1]}"


@lru_cache(maxsize=4096)
def name_parts(name: str) -> tuple[str, ...]:
    """Returns the given name, particle, family name and suffix; or none if this is not one name."""
    # BibLaTeX's long form: family=Maaten, given=Laurens, prefix=van der
    if "family=" in name:
        parts = dict(re.findall(r"(\w+)=([^,]*)", name))
        return tuple(plain(parts.get(key, "")) for key in ("given", "prefix", "family", "suffix"))
    if name.count(",") > 2:
        return ()
    person = Person(name)
    words = person.bibtex_first_names, person.prelast_names, person.last_names, person.lineage_names
    return tuple(plain(" ".join(some)) for some in words)


def _person(name: str) -> tuple[str, str]:
    """A surname, and the whole name."""
    parts = name_parts(name)
    if not parts:  # Most likely a list with commas for `and`, which reads well as it is.
        return f"{plain(name.partition(',')[0])} et al.", plain(name)
    return " ".join(filter(None, parts[1:3])), " ".join(filter(None, parts))


def _link(fields: dict[str, str]) -> tuple[str, str]:
    """The label and address of the best link: DOI, then arXiv, then any web address."""

    def raw(*names: str) -> list[str]:
        return [without_markup(fields[name]) for name in names if name in fields]

    for value in raw("doi"):
        # arXiv's own DOIs are better known by their arXiv number.
        if (doi := re.search(r"10\.\d+/\S+", unquote(value))) and not _ARXIV.search(value):
            name = re.sub("[{}]", "", doi[0])
            return f"doi:{name}", f"https://doi.org/{quote(name, safe='/():;')}"
    archive = fields.get("archiveprefix") or fields.get("eprinttype") or "arXiv"
    eprints = [f"{archive}:{value}" for value in raw("eprint")]
    for value in eprints + raw("doi", "journal", "volume", "url", "note"):
        if number := _ARXIV.search(value):
            return f"arXiv:{number[1]}", f"https://arxiv.org/abs/{number[1]}"
    for value in raw("url", "howpublished", "note"):
        if address := _WEB_ADDRESS.search(value):
            return address[0].partition("://")[2].removesuffix("/"), address[0]
    return "", ""
