"""Front matter: read it, tidy what people type, and say what is wrong with the rest."""

import json
import re
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any

import yaml

from proofpages.findings import Fault, Place, nearest

_BLOCK = re.compile(r"(\s*?)^---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.S | re.M)
_LISTS = ("tags", "categories", "authors", "depends", "bibliography", "aliases")


def load_yaml(text: str, place: Place, what: str) -> dict[str, Any]:
    if not text.strip():
        return {}
    # Tabs pass for spaces on the screen, but YAML refuses them.
    text = re.sub(r"(?m)^[ \t]+|(?<=:)\t+", lambda tabs: tabs[0].expandtabs(2), text)
    try:
        values = yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    except (yaml.YAMLError, ValueError) as error:
        lines = text.splitlines()
        mark = getattr(error, "problem_mark", None)
        at = min(mark.line, len(lines) - 1) if mark else line_of(text, "date")
        key, colon, value = lines[at].partition(": ")
        remedy = "Write one `name: value` a line, with dates as 2027-01-31."
        if colon and mark:
            remedy = f"Quote the value: {key}: {json.dumps(value.strip(), ensure_ascii=False)}"
        problem = f"cannot read the {what}: {getattr(error, 'problem', None) or error}"
        raise Fault.at(place.down(at), problem, remedy) from None
    if values is not None and not isinstance(values, dict):
        raise Fault.at(place, f"cannot read the {what}", "Write one `name: value` a line.")
    for key, value in (values or {}).items():
        if isinstance(value, str) and "\\" in text and re.search(r"[\a\b\t\v\f\r\x1b]", value):
            problem = f"in double quotes, the backslashes of `{key}` are read as control signs"
            raise Fault.at(place.down(line_of(text, key)), problem, "Use single quotes.")
    return values or {}


def line_of(text: str, key: str) -> int:
    """How many lines down `key` is set in the YAML `text`."""
    match = re.search(rf"(?m)^[ \t]*{re.escape(key)}\s*:", text)
    return text.count("\n", 0, match.start()) if match else 0


@dataclass
class FrontMatter:
    place: Place
    text: str = ""
    values: dict[str, Any] = field(default_factory=dict)
    # Whether `values` differ from what a plain YAML reader finds at the top of the file.
    tidied: bool = False

    def at(self, key: str) -> Place:
        return self.place.down(line_of(self.text, key))

    def set(self, key: str, value: Any) -> None:
        if self.values.get(key) != value:
            self.values[key], self.tidied = value, True

    def tidy(self) -> None:
        for key in ("title", "subtitle", "slug"):
            typed = self.text.split("\n")[line_of(self.text, key)].partition(":")[2].strip()
            value = self.values.get(key)
            # YAML reads 3.10 as a number, No as false, and "Issue #5" as "Issue".
            cut_short = isinstance(value, str) and re.match(rf"{re.escape(value)} #\S", typed)
            if cut_short or not isinstance(value, str | None):
                self.set(key, typed)
        if isinstance(authors := self.values.get("author"), list):  # Quarto's have affiliations.
            self.set("author", [a.get("name") if isinstance(a, dict) else a for a in authors])
        if not isinstance(self.values.get("readtime"), int | None):
            raise Fault.at(self.at("readtime"), "`readtime` is not a number", "Give whole minutes.")
        for key in _LISTS:
            if key in self.values:
                self.set(key, self._words(key))
        for key in ("draft", "freeze"):
            if self.values.get(key) not in (None, True, False, "auto"):
                raise self._not_a_switch(key)
        for key in ("execute", "macros"):
            if not isinstance(self.values.get(key) or {}, dict):
                remedy = f"Put one indented `name: value` a line under `{key}:`."
                raise Fault.at(self.at(key), f"`{key}` is not a list of settings", remedy)

    def _words(self, key: str) -> list[Any]:
        value = self.values[key] or []
        if isinstance(value, str):
            return [word.strip() for word in value.split(",") if word.strip()]
        values = value if isinstance(value, list) else [value]
        if any(isinstance(each, dict | list) for each in values):
            remedy = f"Write {key}: [one, two], and quote any that holds a colon."
            raise Fault.at(self.at(key), f"`{key}` is not a list of words", remedy)
        return [str(each) for each in values]

    def tidy_for_blog(self) -> None:
        """Material would refuse these without a line, and leave a server without a site."""
        for key in ("pin", "draft"):
            if not isinstance(self.values.get(key), bool | None):
                raise self._not_a_switch(key)
        typed = self.values.get("date")
        if isinstance(typed, dict) and "created" not in typed:
            raise Fault.at(self.at("date"), "this date has no `created`", "Add created: 2027-01-31")
        for key, value in typed.items() if isinstance(typed, dict) else ():
            if not isinstance(value, date):
                raise self._not_a_date(str(key), value)
        if isinstance(typed, date | dict | None):
            return
        try:
            self.set("date", datetime.fromisoformat(str(typed).replace("/", "-")))
        except ValueError:
            raise self._not_a_date("date", typed) from None

    def _not_a_switch(self, key: str) -> Fault:
        return Fault.at(self.at(key), f"`{key}` is not true or false", f"Write {key}: true")

    def _not_a_date(self, key: str, value: object) -> Fault:
        remedy = f"Write it as year-month-day, such as {key}: 2027-01-31"
        return Fault.at(self.at(key), f"`{value}` is not a date", remedy)

    def refuse_slips(self, *guarded: str) -> None:
        """A slip in these keys would silently change what runs, or publish a draft."""
        for key in map(str, self.values):
            alike = [k for k in guarded if abs(len(k) - len(key)) < 2 and k[0] == key[:1].lower()]
            if key not in (*guarded, "date", "data") and (hint := nearest(key.lower(), alike)):
                raise Fault.at(self.at(key), f"unknown front matter `{key}`", hint.strip())


def split_front_matter(text: str, place: Place) -> tuple[FrontMatter, str, Place]:
    """The front matter at the top of `text`, the rest, and the place of the rest."""
    match = _BLOCK.match(text)
    if not match and re.match(r"---[ \t]*\n(title|date): ", text):
        raise Fault.at(place, "this front matter is never closed", "End it with a line of ---")
    # Between two rules there may be prose instead.
    if not match or not re.match(r"\s*\Z|(?:\s*#.*\n)*\s*[\w\"'-]+\s*:", match[2]):
        return FrontMatter(place), text, place
    start = place.down(match[1].count("\n") + 1)
    front = FrontMatter(start, match[2], load_yaml(match[2], start, "front matter"))
    front.tidied = bool(match[1]) or "\t" in match[2] or not match[0].endswith("\n")
    front.tidy()
    return front, text[match.end() :], place.down(match[0].count("\n"))
