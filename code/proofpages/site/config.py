"""From mkdocs.yml to a `Project`."""

import logging
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from proofpages.findings import UsageError, nearest
from proofpages.project import Project
from proofpages.site import host
from proofpages.site.host import Config, MkDocsConfig, option

# What posts are promised. Each is added unless the site has it, or its rival, already.
_EXTENSIONS: dict[str, dict[str, Any]] = {
    "admonition": {},
    "attr_list": {},
    "footnotes": {},
    "md_in_html": {},
    "sane_lists": {},
    "pymdownx.details": {},
    "pymdownx.highlight": {},
    "pymdownx.magiclink": {},
    "pymdownx.superfences": {},
    "pymdownx.tabbed": {"alternate_style": True},
    "pymdownx.tasklist": {"custom_checkbox": True},
    "pymdownx.tilde": {"subscript": False},
}
_RIVALS = {"pymdownx.highlight": "codehilite", "sane_lists": "pymdownx.fancylists"}


class Settings(Config):
    code = option.Type(str, default="code")
    tests = option.Type(str, default="tests")
    records = option.Type(str, default="tests/records")
    notebooks = option.Type(str, default="notebooks")
    bibliography = option.Type((str, list), default=[])
    feed_aliases = option.ListOfItems(option.Type(str), default=[])
    move_files = option.Type(bool, default=True)


@contextmanager
def listening(level: int, hear: Callable[[logging.LogRecord], None]) -> Iterator[None]:
    """MkDocs logs what is wrong, and raises only that something was."""
    handler = logging.Handler(level)
    handler.emit = hear  # type: ignore[assignment]
    host.root_log.addHandler(handler)
    try:
        yield
    finally:
        host.root_log.removeHandler(handler)


def read_config(config_file: Path, **overrides: Any) -> MkDocsConfig:
    if not config_file.is_file():
        raise UsageError(
            f"{config_file} does not exist. Run this in a blog, or start one: proofpages init DIR"
        )
    # The host's lines become findings, or are not wanted. Conversions are kept by this level.
    host.root_log.addHandler(logging.NullHandler())
    host.root_log.setLevel(logging.INFO)
    said = []
    with listening(logging.ERROR, lambda record: said.append(record.getMessage())):
        try:
            config = host.load_config(str(config_file), **overrides)
        except host.MkDocsException as error:
            raise UsageError(f"{config_file}: {' '.join(said) or error.message}") from None
    host.tidy_up_at_exit(config)
    settings = settings_of(config)
    for key in settings.keys() - (known := Settings().keys()):
        hint = nearest(key, known) or f"The options are: {', '.join(known)}."
        raise UsageError(f"{config_file}: proofpages has no option `{key}`. {hint}".strip())
    return config


def load_project(config_file: Path) -> Project:
    return project_of(read_config(config_file))


def settings_of(config: MkDocsConfig) -> Settings:
    for plugin in config.plugins.values():
        if isinstance(plugin.config, Settings):
            return plugin.config
    raise UsageError(f"{config.config_file_path}: add `- proofpages` under `plugins:`")


def project_of(config: MkDocsConfig) -> Project:
    settings = settings_of(config)
    root = Path(config.config_file_path).resolve().parent if config.config_file_path else Path.cwd()
    docs = Path(config.docs_dir).resolve()

    def folder(path: Any) -> Path:
        return Path(os.path.normpath(root / os.fspath(path)))

    def listed(value: Any) -> list[Any]:
        return value if isinstance(value, list) else [value]

    blogs = [plugin.config for plugin in host.blogs(config)]
    bases = config.mdx_configs.get("pymdownx.snippets", {}).get("base_path", ".")
    own_maths = "pymdownx.arithmatex" in config.markdown_extensions and any(
        re.search("mathjax|katex", str(script), re.I) for script in config.extra_javascript
    )
    return Project(
        root=root,
        docs=docs,
        code=folder(settings.code),
        tests=folder(settings.tests),
        records=folder(settings.records),
        site=Path(config.site_dir),
        posts=tuple(folder(docs / b.post_dir.format(blog=b.blog_dir)) for b in blogs),
        notebooks=(docs / settings.notebooks,) if settings.notebooks else (),
        snippet_bases=(*map(folder, listed(bases)), root),
        expands_snippets="pymdownx.snippets" in config.markdown_extensions,
        bibliography=tuple(map(folder, listed(settings.bibliography))),
        repo_url=config.repo_url,
        source_url=_source_url(config, os.path.relpath(docs, root)),
        typesets=not own_maths,
    )


def _source_url(config: MkDocsConfig, docs: str) -> str | None:
    """Follows `edit_uri`, which knows the branch and where in the repository the blog lies."""
    if not config.repo_url:
        return None
    edit = (config.edit_uri or "").strip("/")
    browse = re.sub(r"^(-/)?edit/", r"\1blob/", edit.removesuffix(docs))
    if not re.match("(-/)?(blob|src)/", browse) or not edit.endswith(docs) or "/master/" in edit:
        browse = "blob/HEAD/"
    return f"{config.repo_url.rstrip('/')}/{browse}"


def add_extensions(config: MkDocsConfig) -> list[str]:
    """Returns the names of those that it added."""
    present = {
        str(name).removeprefix("markdown.extensions.") for name in config.markdown_extensions
    }
    added = [name for name in _EXTENSIONS if not {name, _RIVALS.get(name)} & present]
    for name in added:
        config.markdown_extensions.append(name)
        config.mdx_configs.setdefault(name, dict(_EXTENSIONS[name]))
    return added
