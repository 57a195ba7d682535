"""Keeps what Material's blog plugin works out for every post: its front matter, and its dates."""

import sys
from datetime import datetime
from functools import lru_cache, partial
from types import SimpleNamespace
from typing import Any

import yaml
from babel import dates

from proofpages.disk import digest
from proofpages.memo import Memo
from proofpages.site import host
from proofpages.site.speedups import wanted


def keep_work_on_posts(memo: Memo) -> None:
    """Applies the patch for this build, or takes back that of an earlier one."""

    def load(text: str, loader: Any) -> Any:
        key = digest(f"front matter {loader.__name__} {text}")
        quicker = getattr(yaml, f"C{loader.__name__}", loader)
        return memo.keep(key, partial(yaml.load, text, quicker))

    is_wanted = wanted("front-matter")
    reader = vars(sys.modules[host.Post.__module__])
    reader["yaml"] = SimpleNamespace(**{**vars(yaml), "load": load}) if is_wanted else yaml
    vars(host.blog_module)["format_datetime"] = _date if is_wanted else dates.format_datetime


def _date(moment: datetime, **how: Any) -> str:
    # One moment in two time zones is equal, and yet is written differently.
    return _written(moment, str(moment.tzinfo), **how)


@lru_cache(50_000)
def _written(moment: datetime, zone: str, **how: Any) -> str:
    return dates.format_datetime(moment, **how)
