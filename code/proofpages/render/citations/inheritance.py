"""The fields that an entry takes from others through `crossref` and `xdata`, as in biblatex."""

import re

from pybtex.bibtex.utils import split_name_list

from proofpages.render.citations.bibliography import Fields

# A parent of these kinds holds its child: its `title` is the child's `booktitle`, and so on.
_HOLDERS = {
    **dict.fromkeys(["book", "collection", "proceedings", "reference"], "book"),
    **dict.fromkeys(["mvbook", "mvcollection", "mvproceedings", "mvreference"], "main"),
    "periodical": "journal",
}
# A holder's links would pass for those of the work that is cited.
_HOLDERS_OWN = ("shorttitle", "doi", "url", "eprint")
# Two names for one field.
_SAME = {"year": "date", "journal": "journaltitle", "school": "institution"}
# One field of another entry, or one name in it: xdata=key-author-2
_ONE_FIELD = re.compile(r"\bxdata=(\S+?)-([a-z]+)(?:-(\d{1,4}))?(?!\S)")
_LONGEST_CHAIN = 50


class Parents:
    def __init__(self, entries: dict[str, Fields]) -> None:
        # An exact key first, and else one that differs only in case.
        self.entries = {key.casefold(): fields for key, fields in entries.items()} | entries
        self.done: dict[str, Fields] = {}

    def completed(self, fields: Fields, depth: int = 0) -> Fields:
        """`fields` and those that they inherit. As in Biber, `xdata` overrides them."""

        def one_field(mention: re.Match[str]) -> str:
            value = self._find(mention[1], depth).get(mention[2], mention[0])
            if number := int(mention[3] or 0):
                return "".join(split_name_list(value)[number - 1 : number]) or mention[0]
            return value

        if any("xdata=" in value for value in fields.values()):
            fields = {name: _ONE_FIELD.sub(one_field, value) for name, value in fields.items()}
        for key in fields.get("xdata", "").split(","):
            fields = _filled(self._find(key.strip(), depth), fields) | {"@": fields["@"]}
        parent = self._find(fields.get("crossref", ""), depth)
        if parent.get("@") in _HOLDERS and parent["@"] != fields["@"]:
            prefix = _HOLDERS[parent["@"]]
            parent = {name: value for name, value in parent.items() if name not in _HOLDERS_OWN}
            for name in parent.keys() & {"title", "subtitle"}:
                parent.setdefault(prefix + name, parent.pop(name))
        return _filled(fields, parent)

    def _find(self, key: str, depth: int) -> Fields:
        found = self.entries.get(key) or self.entries.get(key.casefold())
        if not key or not found or depth > _LONGEST_CHAIN:
            return {}
        if key not in self.done:
            self.done[key] = found  # which ends a circle of parents
            self.done[key] = self.completed(found, depth + 1)
        return self.done[key]


def _filled(own: Fields, offered: Fields) -> Fields:
    taken = {_SAME.get(name, name) for name in own}
    return own | {name: offered[name] for name in offered if _SAME.get(name, name) not in taken}
