"""Spares Jinja work that MkDocs would have it do in every build."""

import os
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from jinja2 import Environment, FileSystemLoader, MemcachedBytecodeCache

from proofpages.memo import Memo
from proofpages.site import host
from proofpages.site.speedups import wanted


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


def _globals(env: Environment, own: Any) -> Any:
    """Jinja would chain an empty table before the shared one, and copy the chain at each import."""
    return Environment.make_globals(env, own) if own else env.globals


def load_quickly(config: host.MkDocsConfig, memo: Memo) -> None:
    """For the build's own environment, and those that Material makes to translate a word."""
    usual = config.theme.get_env

    def get_env() -> Environment:
        env = usual()
        if wanted("icons"):
            env.loader = _Loader(config.theme.dirs)
        # Other plugins may change how templates compile.
        if wanted("bytecode") and not host.has_unknown_plugins(config):
            store = SimpleNamespace(get=memo.get, set=memo.put)
            env.bytecode_cache = MemcachedBytecodeCache(store)
            env.make_globals = partial(_globals, env)  # type: ignore[method-assign]
        return env

    config.theme.get_env = get_env  # type: ignore[method-assign]
