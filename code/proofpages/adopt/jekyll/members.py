"""The members file becomes Material's authors, and each post's `author` is looked up in it."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Any

from proofpages.adopt.jekyll.matter import plain
from proofpages.adopt.jekyll.source import Document, OldSite
from proofpages.adopt.names import Names
from proofpages.findings import Fault, Place, nearest

LINKS = {"url": "Website", "github": "GitHub", "gplus": "Google+"}
KNOWN = {"name", "role", "img", "bio", "visible", *LINKS}
TITLES = {"dr", "prof", "mr", "mrs", "ms", "phd"}


@dataclass
class Member:
    id: str
    name: str
    fields: dict[str, Any]
    place: Place
    hidden: bool

    def text(self, key: str) -> str:
        return plain(self.fields.get(key))

    @property
    def links(self) -> list[dict[str, str]]:
        return [
            {"title": title, "url": _address(key, self.text(key))}
            for key, title in LINKS.items()
            if self.text(key)
        ]


def read_members(site: OldSite) -> list[Member]:
    if "members" not in site.data_files:
        return []
    path = site.data_files["members"]
    entries = site.data("members") or []
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise Fault.at(Place(path), "expected a list of members", "Begin each with `- name:`.")
    lines = site.read(path).split("\n")
    starts = [number for number, line in enumerate(lines, 1) if re.match(r"\s*-?\s*name:", line)]
    # The first versions of the template had no `visible`, and showed everybody.
    chosen = any("visible" in entry for entry in entries)
    members: list[Member] = []
    ids = Names(["index"])
    for entry in entries:
        at = starts.pop(0) if starts and "name" in entry else 1
        place, name = Place(path, at), plain(entry.get("name"))
        if not name:
            site.report(place, "a member with no name was left out", "Add them to .authors.yml.")
            continue
        for key in sorted(map(str, entry.keys() - KNOWN)):
            remedy = "If it is a link, add it under `links` on the member's new page."
            site.report(place, f"`{key}` of {name} was left out", remedy, plain(entry[key]))
        hidden = chosen and entry.get("visible") is not True
        members.append(Member(ids.take(name, "member"), name, entry, place, hidden))
    return members


def byline(
    post: Document, members: list[Member], site: OldSite, reported: set[str]
) -> dict[str, Any]:
    """Front matter: `authors` for members, and `author` for anybody else.

    A doubtful name is reported where it first appears, and then added to `reported`.
    """
    key = "authors" if post.matter.get("authors") else "author"
    ids, guests = [], []
    for name in _names(post.matter.get(key), members):
        member = _find(name, members)
        if member:
            ids.append(member.id)
        else:
            guests.append(name)
        if name in reported:
            continue
        reported.add(name)
        if member and _words(member.name) != _words(name):
            problem = f"`{name}` was taken to be the member {member.name}"
            remedy = f"If not, write `author: {name}` in their posts, in place of `authors`."
            site.report(post.place(key), problem, remedy)
        elif not member and members:
            hint = nearest(name, [member.name for member in members])
            problem = f"`{name}` is not a member, so is named without a picture or page"
            remedy = f"{hint}To link a member, put their id under `authors` in their posts."
            site.report(post.place(key), problem, remedy)
    return {
        "authors": list(dict.fromkeys(ids)),
        "author": guests[0] if len(guests) == 1 else guests,
    }


def _names(value: Any, members: list[Member]) -> list[str]:
    if isinstance(value, dict):
        value = value.get("name")
    if isinstance(value, list):
        return [name for item in value for name in _names(item, members)]
    whole = plain(value)
    if not whole or any(sorted(_words(whole)) == sorted(_words(one.name)) for one in members):
        return [whole] if whole else []
    names = [name for name in re.split(r"\s*(?:[,;&]|\band\b)\s*", whole) if name]
    # "One, Author" and "Research and Development" are one name each.
    several = all(" " in name for name in names) or any(_find(name, members) for name in names)
    return names if several else [whole]


def _words(name: str) -> list[str]:
    bare = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return [word for word in re.findall(r"\w+", bare.casefold()) if word not in TITLES]


def _find(name: str, members: list[Member]) -> Member | None:
    """The only member who has this name, give or take middle names, initials and titles."""
    wanted = _words(name)

    def is_short_for(short: list[str], full: list[str]) -> bool:
        return (
            len(short) > 1
            and short[-1] == full[-1]
            and all(any(word in (other, other[0]) for other in full[:-1]) for word in short[:-1])
        )

    named = [(member, words) for member in members if (words := _words(member.name))]
    same = [member for member, words in named if sorted(words) == sorted(wanted)]
    alike = [
        member
        for member, words in named
        if wanted and (is_short_for(wanted, words) or is_short_for(words, wanted))
    ]
    return next((found[0] for found in (same, alike) if len(found) == 1), None)


def _address(key: str, value: str) -> str:
    if re.match(r"\w+:|/", value):
        return value
    if key == "github" and "/" not in value:
        return f"https://github.com/{value.lstrip('@')}"
    return f"https://{value}"
