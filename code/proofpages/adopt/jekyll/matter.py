"""Settings, data files and front matter, as Jekyll takes them."""

import re
from typing import Any

import yaml

from proofpages.findings import Fault, Finding, Place
from proofpages.posts.frontmatter import line_of, read_yaml

ENTRY = re.compile(r"^([\w-]+):.*(?:\n(?![\w-]+:).*)*", re.M)


class _Loader(yaml.CSafeLoader):
    """Jekyll's parser is libyaml too. Unlike PyYAML's own, it allows a tab after the colon."""


# Dates stay text, since Jekyll puts up with an impossible one.
_Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda loader, node: node.value)


def load(text: str, place: Place) -> Any:
    """Returns the settings or a data file, which may hold a list. Raises if it is no YAML."""
    try:
        return yaml.load(text, _Loader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise Fault.at(
            place.down(mark.line if mark else 0),
            f"this is not YAML: {getattr(error, 'problem', error)}",
            "Jekyll cannot read it either. Correct it (a value with a colon or braces needs "
            "quotation marks), then import again.",
        ) from None


def read_front_matter(text: str, place: Place, findings: list[Finding]) -> dict[str, Any]:
    """Jekyll publishes a post whose front matter is broken, so keep what can be read of it."""
    values, slips = read_yaml(text, place, "front matter")
    # Each entry by itself, so that one which is past mending costs no other.
    for entry in ENTRY.finditer(text) if slips else ():
        key, as_text = entry[1], " ".join(entry[0].partition(":")[2].split())
        own, slips = read_yaml(entry[0], place, "front matter")
        values[key] = own.get(key, as_text)
        if slips and key != "date":  # which is judged as Jekyll judges it
            problem = f"`{key}` is not YAML that can be read as typed"
            remedy = "See that it is right in the new file."
            findings.append(Finding(place.down(line_of(text, key)), problem, remedy))
    return {str(key): value for key, value in values.items()}


def words(value: Any) -> list[str]:
    """A list as Jekyll takes it: a YAML list, or one string split on spaces."""
    items = value if isinstance(value, list) else plain(value).split()
    return list(dict.fromkeys(filter(None, map(plain, items))))


def plain(value: Any) -> str:
    return "" if value is None else str(value).strip()
