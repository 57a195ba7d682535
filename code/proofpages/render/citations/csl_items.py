"""A BibTeX entry as an item of CSL JSON, which is what a citation style reads."""

import re
from typing import Any

from pybtex.bibtex.utils import split_name_list

from proofpages.render.citations.bibtex_style import THESES, name_parts, without_markup
from proofpages.render.citations.tex_text import plain

_TYPES = {
    "article": "article-journal",
    **dict.fromkeys(["book", "mvbook", "collection", "proceedings", "manual"], "book"),
    **dict.fromkeys(["inbook", "incollection", "bookinbook"], "chapter"),
    **dict.fromkeys(["inproceedings", "conference"], "paper-conference"),
    **dict.fromkeys(["phdthesis", "mastersthesis", "thesis"], "thesis"),
    **dict.fromkeys(["techreport", "report"], "report"),
    **dict.fromkeys(["online", "electronic", "www"], "webpage"),
    **{name: name for name in ("software", "dataset", "patent")},
    "unpublished": "manuscript",
    "booklet": "pamphlet",
}
# Each variable, and the fields that may give it.
_VARIABLES = {
    "container-title": ("journal", "journaltitle"),
    "title-short": ("shorttitle",),
    "collection-title": ("series",),
    "event-title": ("eventtitle",),
    "publisher": ("publisher", "school", "institution", "organization", "howpublished"),
    "publisher-place": ("address", "location"),
    "chapter-number": ("chapter",),
    "ISBN": ("isbn",),
    **{name: (name,) for name in ("volume", "edition", "version", "note")},
}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
# A word with one capital that braces do not protect; or else a group in braces.
_CAPITALISED = re.compile(r"(?<=[\s-])(?<![:.?!]\s)[A-Z][a-z]*(?![\w{\\])|[{}]")


def as_item(key: str, fields: dict[str, str]) -> dict[str, Any]:
    """Returns the item, with `key` for its id."""
    kind = _TYPES.get(fields["@"], "document")
    item: dict[str, Any] = {}
    for variable, names in _VARIABLES.items():
        item[variable] = next((plain(fields[name]) for name in names if name in fields), "")
    item["title"] = _title(fields, "")
    item["container-title"] = item["container-title"] or _title(fields, "book")
    number = plain(fields.get("number") or fields.get("issue", ""))
    item["issue" if kind == "article-journal" else "number"] = number
    item["page"] = re.sub(r" ?[-–—]+ ?", "-", plain(fields.get("pages", "")))
    item["genre"] = THESES.get(fields.get("type", fields["@"]), plain(fields.get("type", "")))
    item["DOI"] = re.sub(r"^.*?(?=10\.\d)", "", without_markup(fields.get("doi", "")))
    item["URL"] = without_markup(fields.get("url", ""))
    archive = fields.get("archiveprefix") or fields.get("eprinttype", "")
    if not item["URL"] and archive.lower() == "arxiv" and "eprint" in fields:
        item["URL"] = f"https://arxiv.org/abs/{plain(fields['eprint'])}"
    for role in ("author", "editor", "translator"):
        item[role] = [_name(name) for name in split_name_list(fields.get(role, "")) if name]
    item["issued"] = _date(fields.get("date") or _year_and_month(fields))
    item["accessed"] = _date(fields.get("urldate", ""))
    return {"id": key, "type": kind} | {name: value for name, value in item.items() if value}


def _title(fields: dict[str, str], prefix: str) -> str:
    """BibTeX holds titles in title case, and styles expect them in sentence case."""
    typed = ": ".join(filter(None, (fields.get(prefix + name) for name in ("title", "subtitle"))))
    language = fields.get("langid") or fields.get("language") or "en"
    depth = 0

    def lowered(found: re.Match[str]) -> str:
        nonlocal depth
        depth += {"{": 1, "}": -1}.get(found[0], 0)
        return found[0] if depth else found[0].lower()

    is_english = language.lower().startswith(("en", "american", "british"))
    return plain(_CAPITALISED.sub(lowered, typed) if is_english else typed)


def _name(typed: str) -> dict[str, str]:
    parts = name_parts(typed) or ("", "", plain(typed), "")
    names = zip(("given", "dropping-particle", "family", "suffix"), parts, strict=True)
    return {name: value for name, value in names if value} or {"family": typed}


def _year_and_month(fields: dict[str, str]) -> str:
    year, month = plain(fields.get("year", "")), plain(fields.get("month", "")).lower()
    if month[:3] in _MONTHS:
        month = str(_MONTHS.index(month[:3]) + 1)
    return f"{year}-{month}" if year.isdecimal() and month.isdecimal() else year


def _date(typed: str) -> dict[str, Any] | None:
    found = re.match(r"(\d{4})(?:-(0?[1-9]|1[0-2])\b(?:-(\d\d?))?)?", typed)
    if not found:
        return {"literal": plain(typed)} if typed else None
    return {"date-parts": [[int(part) for part in found.groups() if part]]}
