"""Settings that a page takes from other files: `_metadata.yml` and `metadata-files`."""

import os
from pathlib import Path
from typing import Any

from proofpages.findings import Place
from proofpages.posts.frontmatter import FrontMatter, listed, read_yaml
from proofpages.posts.other_files import OtherFiles

FOLDER_SETTINGS = ("_metadata.yml", "_metadata.yaml")
# Their values are paths from the file that sets them.
_PATHS = ("bibliography", "csl", "image", "resources")


def read_settings(text: str, name: str) -> FrontMatter:
    """Returns the settings in a YAML file, with what is wrong in it."""
    # Some end the file as they would end front matter.
    text = text.rstrip().removesuffix("\n---")
    values, findings = read_yaml(text, Place(name), "settings")
    return FrontMatter(Place(name), text, values, findings=findings)


def layers_of(front: FrontMatter, files: OtherFiles) -> list[FrontMatter]:
    """Returns all settings that hold for the page, weakest first: its folders', then its own."""
    project, page = files.project, files.page
    layers = []
    for folder in reversed(page.relative_to(project.docs).parents):
        for path in (project.docs / folder / name for name in FOLDER_SETTINGS):
            if (text := files.read(path)) is not None:
                settings = _layer(text, path, files)
                # A nearer `.meta.yml` may overrule it, so site/drafts.py decides.
                settings.values.pop("draft", None)
                layers += [settings, *_named_by(settings, path.parent, files)]
    return [*layers, *_named_by(front, page.parent, files), front]


def _named_by(settings: FrontMatter, folder: Path, files: OtherFiles) -> list[FrontMatter]:
    layers = []
    for name in listed(settings.values.get("metadata-files") or []):
        path, text = files.named(str(name), folder, settings.at("metadata-files"))
        layers.append(_layer(text, path, files))
    return layers


def _layer(text: str, path: Path, files: OtherFiles) -> FrontMatter:
    settings = read_settings(text, files.project.name(path))
    for key in settings.values.keys() & _PATHS:
        settings.values[key] = _from_page(settings.values[key], path.parent, files.page.parent)
    return settings


def _from_page(value: Any, folder: Path, page_folder: Path) -> Any:
    if isinstance(value, list):
        return [_from_page(each, folder, page_folder) for each in value]
    if not isinstance(value, str) or not value or value.startswith("/") or ":" in value:
        return value
    name = value.removeprefix("!")
    moved = Path(os.path.relpath(folder / name, page_folder)).as_posix()
    return value.removesuffix(name) + moved


def merge_into(front: FrontMatter, layers: list[FrontMatter]) -> None:
    """Gives the page's front matter the values of all layers, of which it is the last."""
    merged: dict[str, Any] = {}
    for layer in layers:
        merged = _merged(merged, layer.values)
    for layer in layers[:-1]:
        front.findings += layer.findings
        front.inherited |= {key: layer.at(key) for key in layer.values if key not in front.values}
    for key, value in merged.items():
        front.set(key, value)


def _merged(weak: Any, strong: Any) -> Any:
    """As in Quarto, mappings and lists are joined, and anything else is replaced."""
    if isinstance(weak, dict) and isinstance(strong, dict):
        return weak | {key: _merged(weak.get(key), value) for key, value in strong.items()}
    if isinstance(weak, list) and isinstance(strong, list):
        return weak + [each for each in strong if each not in weak]
    return strong
