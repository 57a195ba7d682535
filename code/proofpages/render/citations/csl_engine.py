"""citeproc-py sets each work in a style. What it leaves undone between works is done here."""

import io
import re
import warnings
from collections import defaultdict
from functools import partial
from html import escape
from string import ascii_lowercase
from types import SimpleNamespace
from typing import Any

import citeproc
from citeproc.source.json import CiteProcJSON

from proofpages.html import plain_text
from proofpages.posts.model import Cited

# A post's citations in order: the works of each, and whether it stands in brackets.
Mentions = list[tuple[list[Cited], bool]]
# As HTML: its citations, its notes, and the works by key in the order of the list.
Setting = tuple[list[str], list[str], dict[str, str]]

# The library escapes nothing, so its tags are private characters until the text has been escaped.
_TAG = re.compile("\ue0e0(/?[a-zA-Z]+)\ue0e1")
_TAGS = {"Italic": "i", "Oblique": "i", "Bold": "b", "Light": "span", "Underline": "u"}
_TAGS |= {"Superscript": "sup", "Subscript": "sub", "SmallCaps": "caps"}
_OPEN, _CLOSE = "\ue0e2", "\ue0e3"  # around names
_NAMES = re.compile(f"{_OPEN}(.*){_CLOSE}[,. ]*(.*)", re.S)
_LOCATOR = re.compile(
    r",? *(?:(?P<label>pp?|pages?|chap|chapters?|ch|sec|sections?|fig|figures?|vol|para)\.? *)?"
    r"(?P<at>\d[\w.]*(?:(?:[-–]+|, )\d[\w.]*)*)(?P<rest>.*)",
    re.S,
)
_LABELS = {"ch": "chapter", "cha": "chapter", "sec": "section", "fig": "figure"}
_LABELS |= {"vol": "volume", "par": "paragraph"}
_ADDRESS = re.compile(r"""(?:https?://|\b(?=10\.\d{4,}/))(?:[^\s<>"&]|&amp;)*[\w/=]""")


def _tagged(tag: str, text: object) -> str:
    return f"\ue0e0{tag}\ue0e1{text}\ue0e0/{tag}\ue0e1"


_FORMATTER = SimpleNamespace(preformat=str, **{k: partial(_tagged, v) for k, v in _TAGS.items()})


def set_in_style(style: bytes, items: list[dict[str, Any]], mentions: Mentions) -> Setting:
    """Returns the setting. `items` come in the order in which they are first cited."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about variables that it does not know
        engine = _Engine(style, items)
        citations, notes, entries = [], [], engine.entries()
        for number, (cited, bracketed) in enumerate(mentions, 1):
            names, rest = engine.citation(cited, bracketed)
            if engine.style.root.get("class") == "note":
                notes.append(rest)
                rest = f'<sup><a href="#ref-note-{number}">{number}</a></sup>'
            gap = "" if rest.startswith("<sup>") else " "
            citations.append(f"{names}{gap}{rest}".strip())
    return citations, notes, entries


def _spell_out_given_names(root: Any) -> None:
    """The library makes initials wherever it finds their mark, whatever `initialize` says."""
    for element in root.xpath_search("//*[@initialize='false']"):
        for holder in (element, *element.iterancestors(), *element.iterdescendants()):
            holder.attrib.pop("initialize-with", None)


class _Engine:
    def __init__(self, style: bytes, items: list[dict[str, Any]]) -> None:
        self.style = citeproc.CitationStylesStyle(io.BytesIO(style), validate=False)
        root = self.style.root
        self.options = dict(root.citation.attrib)
        # Each work is set alone, to be a link, so what surrounds a citation is added afterwards.
        self.layout = dict(root.citation.layout.attrib)
        root.citation.layout.attrib.clear()
        _spell_out_given_names(root)
        self.moves_stops = root.get_locale_option("punctuation-in-quote") == "true"
        # The library ignores the case of keys, which BibTeX's users do not.
        self.ids = {item["id"]: str(number) for number, item in enumerate(items)}
        self.items = {item["id"]: item for item in items}
        source = CiteProcJSON([{**item, "id": self.ids[item["id"]]} for item in items])
        self.works = citeproc.CitationStylesBibliography(self.style, source, _FORMATTER)
        for number in self.ids.values():
            self.works.register(citeproc.Citation([citeproc.CitationItem(number)]))
        if self.style.has_bibliography():
            self.works.sort()
        keys = list(self.ids)
        self.rank = {keys[int(number)]: at for at, number in enumerate(self.works.keys)}
        self.texts = self._listed()
        for names in root.xpath_search(".//cs:names"):
            names.set("prefix", names.get("prefix", "") + _OPEN)
            names.set("suffix", _CLOSE + names.get("suffix", ""))
        self.letters: dict[str, str] = {}
        if self.options.get("disambiguate-add-year-suffix") == "true":
            self.letters = self._letters()

    def _listed(self) -> dict[str, str]:
        if not self.style.has_bibliography():
            return {}
        bibliography = self.style.root.bibliography
        if bibliography.get("second-field-align"):
            first = bibliography.layout[0]
            first.set("suffix", first.get("suffix", "").rstrip() + " ")
        texts = (self.style.render_bibliography([item]) for item in self.works.items)
        return {key: "".join(map(str, text)) for key, text in zip(self.rank, texts, strict=True)}

    def _letters(self) -> dict[str, str]:
        """For works that would be cited alike: 2017a, 2017b."""
        alike = defaultdict(list)
        for key in self.rank:
            alike[self._cite(Cited(key))].append(key)
        self.works._cites.clear()  # These trials are no earlier mentions.
        groups = (keys for keys in alike.values() if len(keys) > 1)
        return {key: x for keys in groups for key, x in zip(keys, ascii_lowercase, strict=False)}

    def _lettered(self, key: str, text: str) -> str:
        parts = self.items[key].get("issued", {}).get("date-parts")
        if key not in self.letters or not parts:
            return text
        return text.replace(str(parts[0][0]), f"{parts[0][0]}{self.letters[key]}", 1)

    def _cite(self, cited: Cited) -> str:
        item, rest = citeproc.CitationItem(self.ids[cited.key]), cited.after
        if found := _LOCATOR.fullmatch(rest):
            label = _LABELS.get((found["label"] or "")[:3], "page")
            item["locator"] = citeproc.Locator(label, re.sub("[-–]+", "-", found["at"]))
            rest = found["rest"]
        citation = citeproc.Citation([item])
        self.works.register(citation)
        return self._lettered(cited.key, str(self.works.cite(citation, None))) + rest

    def _html(self, text: str) -> str:
        text = re.sub(f"[{_OPEN}{_CLOSE}]", "", text)
        text = re.sub(r"(?<=[.?!])((?:\ue0e0/\w+\ue0e1|”)*)\.(?!\.)", r"\1", text)
        if self.moves_stops:
            text = re.sub("”([.,])", r"\1”", re.sub("(?<=[?!]”),", "", text))
        html = _TAG.sub(lambda tag: f"<{tag[1].lower()}>", escape(text.strip(), quote=False))
        html = html.replace("<caps>", '<span style="font-variant: small-caps">')
        return html.replace("</caps>", "</span>")

    def entries(self) -> dict[str, str]:
        def link(address: re.Match[str]) -> str:
            start = "" if "://" in address[0] else "https://doi.org/"
            return f'<a href="{start}{address[0]}">{address[0]}</a>'

        return {key: _ADDRESS.sub(link, self._entry(key)) for key in self.texts}

    def _entry(self, key: str) -> str:
        return self._html(self._lettered(key, self.texts[key]))

    def citation(self, cited: list[Cited], bracketed: bool) -> tuple[str, str]:
        """The names that stand in the sentence, if any, and the citation after them."""
        if self.style.root.citation.sort is not None and not any(each.before for each in cited):
            cited = sorted(cited, key=lambda each: self.rank[each.key])
        in_notes = self.style.root.get("class") == "note"
        links, in_text, names_before = [], "", ""
        for each in cited:
            text, joint = self._cite(each), self.layout.get("delimiter", "")
            named = _NAMES.match(text)
            names = named[1] if named else ""
            if named and not in_notes:
                repeats = names == names_before and "year" in self.options.get("collapse", "")
                if repeats:
                    joint = self.options.get("cite-group-delimiter", ", ")
                if repeats or each.year_only or not bracketed:
                    text = named[2]
            if not bracketed:
                in_text = self._html(names) if names and not in_notes else self._surnames(each.key)
            names_before = names
            words = self._html(text)
            if each.key in self.texts:
                preview = escape(plain_text(self._entry(each.key)))
                words = (
                    f'<a href="#ref-{escape(each.key)}" data-preview-text="{preview}">{words}</a>'
                )
            links.append([escape(joint), f"{escape(each.before)} {words}".strip()])
        if self.options.get("collapse") == "citation-number":
            self._join_runs(cited, links)
        inside = "".join(joint + link for joint, link in links).removeprefix(links[0][0])
        whole = f"{escape(self.layout.get('prefix', ''))}{inside}"
        whole += escape(self.layout.get("suffix", ""))
        is_raised = self.layout.get("vertical-align") == "sup"
        return in_text, f"<sup>{whole}</sup>" if is_raised else whole

    def _surnames(self, key: str) -> str:
        """For a style whose citations hold no names."""
        names = [name.get("family", "") for name in self.items[key].get("author", [])]
        return escape(f"{names[0]} et al." if len(names) > 2 else " and ".join(names))

    def _join_runs(self, cited: list[Cited], links: list[list[str]]) -> None:
        """1, 2, 3 becomes 1–3."""
        ranks = [None if each.before or each.after else self.rank[each.key] for each in cited]
        for at in range(1, len(ranks) - 1):
            rank = ranks[at]
            if rank is not None and ranks[at - 1 : at + 2] == [rank - 1, rank, rank + 1]:
                links[at], links[at + 1][0] = ["", ""], "–"
