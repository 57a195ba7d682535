"""Installed packages, from folder names alone: `importlib.metadata` takes a second for this."""

import os
import re
import sys
from collections import defaultdict
from functools import cache

_METADATA = re.compile(r"(.+?)-([^-]+)(?:-py[\d.]+)?\.(?:dist|egg)-info")


def installed() -> dict[str, tuple[str, str]]:
    """Each package's version and metadata folder."""
    found: dict[str, tuple[str, str]] = {}
    for folder in filter(os.path.isdir, sys.path):
        for entry in os.listdir(folder):
            if package := _name_and_version(entry):
                found.setdefault(package[0], (package[1], os.path.join(folder, entry)))
    return found


@cache
def _name_and_version(entry: str) -> tuple[str, str] | None:
    match = _METADATA.fullmatch(entry)
    return match and (re.sub(r"[_.]+", "-", match[1]).lower(), match[2])


@cache
def _top_names(metadata: str) -> set[str]:
    for name in ("RECORD", "top_level.txt"):
        if os.path.isfile(path := os.path.join(metadata, name)):
            with open(path, encoding="utf-8") as file:
                return set(re.findall(r"(?m)^\w+(?=[/.]|$)", file.read()))
    return set()


def providers(packages: dict[str, tuple[str, str]]) -> dict[str, set[str]]:
    """For each importable name, the packages that bring it."""
    names: dict[str, set[str]] = defaultdict(set)
    for package, (_, metadata) in packages.items():
        for name in {*_top_names(metadata), package.replace("-", "_")}:
            names[name].add(package)
    return names
