"""The addresses that Jekyll gives to posts and pages: below the baseurl, not percent-encoded."""

import posixpath
import re
from datetime import UTC, datetime, tzinfo
from pathlib import PurePosixPath
from urllib.parse import unquote
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from dateutil import parser

STYLES = {
    "date": "/:categories/:year/:month/:day/:title:output_ext",
    "pretty": "/:categories/:year/:month/:day/:title/",
    "ordinal": "/:categories/:year/:y_day/:title:output_ext",
    "weekdate": "/:categories/:year/W:week/:short_day/:title:output_ext",
    "none": "/:categories/:title:output_ext",
}
DATE_PARTS = {
    "year": "%Y",
    "short_year": "%y",
    "month": "%m",
    "short_month": "%b",
    "long_month": "%B",
    "day": "%d",
    "y_day": "%j",
    "week": "%V",
    "short_day": "%a",
    "long_day": "%A",
    "hour": "%H",
    "minute": "%M",
    "second": "%S",
}


def read_date(text: str, zone: str) -> datetime | None:
    """The time on the site's clock, which is what an address is made from."""
    # Without a year, the parser would fill in today's.
    if not re.search(r"\d{4}", text):
        return None
    try:
        iso = re.match(r"(\d{4})-(\d\d?)-(\d\d?)", text)
        if iso:
            # Refuses 2015-26-08, where the parser would swap day and month.
            datetime(int(iso[1]), int(iso[2]), int(iso[3]))
        date = parser.parse(text, default=datetime(2000, 1, 1))
        return date.astimezone(_zone(zone)).replace(tzinfo=None) if date.tzinfo else date
    except (ValueError, OverflowError):
        return None


def _zone(name: str) -> tzinfo:
    try:
        return ZoneInfo(name)
    except (ValueError, OSError, ZoneInfoNotFoundError):
        return UTC


def slugify(text: str) -> str:
    return re.sub(r"[\W_]+", "-", text).strip("-").lower()


def post_address(style: str, date: datetime, name: str, categories: list[str]) -> str:
    parts = {key: date.strftime(code) for key, code in DATE_PARTS.items()} | {
        "i_month": str(date.month),
        "i_day": str(date.day),
        "title": re.sub(r"[^\w.~!$&'()+,;=@]+", "-", name).strip("-"),
        "slug": slugify(name),
        "name": slugify(name),
        "categories": "/".join(dict.fromkeys(category.lower() for category in categories)),
        "slugified_categories": "/".join(dict.fromkeys(map(slugify, categories))),
        "output_ext": ".html",
    }
    names = "|".join(sorted(parts, key=len, reverse=True))
    pattern = unquote(STYLES.get(style or "date", style))
    return _tidy(re.sub(f":({names})", lambda found: parts[found[1]], pattern))


def page_address(path: PurePosixPath, own: str, style: str) -> str:
    if own:
        return _tidy(unquote(own))
    if path.stem == "index":
        return _tidy(f"{path.parent}/")
    pattern = STYLES.get(style or "date", style)
    return _tidy(f"{path.with_suffix('')}{'/' if pattern.endswith('/') else '.html'}")


def _tidy(address: str) -> str:
    """Also keeps `..` from leading out of the site."""
    tidy = posixpath.normpath("/" + address.lstrip("/"))
    if address.endswith("/"):
        return tidy.rstrip("/") + "/"
    # Jekyll writes /name to name.html, which GitHub Pages serves at both.
    return tidy if tidy.endswith((".html", ".htm")) else f"{tidy}.html"
