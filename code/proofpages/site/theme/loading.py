"""Spares Jinja work that MkDocs would have it do in every build."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from jinja2 import Environment, FileSystemBytecodeCache, FileSystemLoader, TemplateError
from mkdocs.config.defaults import MkDocsConfig

from proofpages.project import CACHE


class _Loader(FileSystemLoader):
    def list_templates(self) -> list[str]:
        """Without hidden folders, which MkDocs drops anyway: Material's has 14,000 icons."""
        found: set[str] = set()
        for top in self.searchpath:
            for folder, folders, names in os.walk(top):
                folders[:] = [name for name in folders if name[0] != "."]
                inside = Path(folder).relative_to(top)
                found.update((inside / name).as_posix() for name in names)
        return sorted(found)


def _cache(config: MkDocsConfig) -> Path:
    return Path(config.config_file_path or ".").parent / CACHE / "templates"


def load_quickly(config: MkDocsConfig) -> None:
    """For the build's own environment, and those that Material makes to translate a word."""
    usual = config.theme.get_env
    folder = _cache(config)

    def get_env() -> Environment:
        env = usual()
        env.loader = _Loader(config.theme.dirs)
        # A project that cannot be written to is built without the cache.
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            env.bytecode_cache = FileSystemBytecodeCache(str(folder))
        # Jinja chains the two, and then walks the chain for every include of every page.
        env.make_globals = lambda d: {**env.globals, **(d or {})}  # type: ignore[method-assign]
        return env

    config.theme.get_env = get_env  # type: ignore[method-assign]


def compile_ahead(config: MkDocsConfig, is_idle: Callable[[], bool]) -> None:
    """Work for a build that would otherwise wait. Faults are left for the pages to find."""
    env = config.theme.get_env()
    for name in env.list_templates(["html"]) if is_idle() else ():
        if is_idle() and not name.startswith(("partials/languages/", "partials/integrations/")):
            with suppress(TemplateError, ValueError):
                env.get_template(name)
