"""The new front matter of a post or page."""

import re
from datetime import time
from typing import Any

from proofpages.adopt.jekyll import slides
from proofpages.adopt.jekyll.conversion import Conversion
from proofpages.adopt.jekyll.matter import plain
from proofpages.adopt.jekyll.plan import Plan
from proofpages.findings import nearest
from proofpages.posts.frontmatter import listed

LAYOUTS = {"", "post", "notebook", "slide", "projector", "plysurface", "page", "project", "default"}
CONVERTED = {
    "layout",
    "title",
    "description",
    "header-img",
    "permalink",
    "redirect_from",
    "category",
}
CONVERTED_IN_POSTS = {
    *("subtitle", "author", "authors", "date", "slug", "tag", "tags", "categories", "comments"),
    *("references", "visualworkflow", "notebookfilename", "dataset", "plydata", "theme", "trans"),
}
# The template's editor writes these into every file, whether or not its layout uses them.
IDLE = {"published", "horizontal", "vertical", "slideinit", "render_with_liquid"}


def of_page(to: Conversion) -> dict[str, Any]:
    document = to.document
    _report_unknown(to)
    picture = document.text("header-img")
    return {
        "title": document.title,
        "description": document.text("description"),
        "image": picture and to.links.file(picture, to.path, document.place("header-img")),
    }


def of_post(to: Conversion, plan: Plan, byline: dict[str, Any]) -> dict[str, Any]:
    post = to.document
    assert post.date
    common = of_page(to)
    header = {
        "title": common.pop("title"),
        "subtitle": post.text("subtitle"),
        "date": post.date.date() if post.date.time() == time() else post.date,
        "draft": post.draft or None,
        **byline,
        "categories": list(dict.fromkeys(map(plan.project_name, post.categories))),
        "tags": post.tags,
        **common,
        "workflow": post.text("visualworkflow").lower() == "true" or None,
        "comments": False if post.matter.get("comments") is False else None,
        "references": _references(to),
    }
    return header | (slides.settings(to) if post.text("layout") == "slide" else {})


def _references(to: Conversion) -> list[dict[str, str]]:
    given = to.document.matter.get("references") or []
    if isinstance(given, dict) and not {"title", "name", "url", "link"} & set(given):
        given = [{key: value} for key, value in given.items()]
    references = []
    for entry in listed(given):
        title, url = _title_and_url(entry)
        place = to.document.place("references")
        url = to.links.file(url, to.path, place) or "" if url else ""
        if title or url:
            references.append({"title": title or url} | ({"url": url} if url else {}))
    return references


def _title_and_url(entry: Any) -> tuple[str, str]:
    """An entry is an address, a Markdown link, `title: address`, or fields with an address."""
    if isinstance(entry, dict):
        if len(entry) == 1 and not {"title", "name", "url", "link"} & set(entry):
            return _title_and_url(": ".join(map(plain, *entry.items())))
        key = next((key for key in ("url", "link", "href") if key in entry), "")
        words = (plain(value) for name, value in entry.items() if name != key)
        url = re.sub(r"^www\.", "https://www.", plain(entry.get(key)))
        return ", ".join(filter(None, words)), url
    text = " ".join(map(plain, listed(entry)))
    if link := re.fullmatch(r"\[(.*)\]\((\S+)\)", text):
        return link[1], link[2]
    if address := re.search(r"https?://\S+$", text):
        return text[: address.start()].rstrip(" :,-"), address[0]
    return text, ""


def _report_unknown(to: Conversion) -> None:
    document = to.document
    if (layout := document.text("layout")) not in LAYOUTS:
        remedy = "Its text is there. Add whatever else the layout showed to the new file."
        to.report(document.place("layout"), f"the layout `{layout}` was not converted", remedy)
    known = CONVERTED | IDLE | (CONVERTED_IN_POSTS if document.is_post else set())
    for key in document.matter.keys() - known:
        if document.text(key) and f"page.{key}" not in document.body:
            remedy = f"{nearest(key, known)}If it matters, add it to the new file."
            to.report(
                document.place(key), f"`{key}` was left out", remedy, document.text(key)[:200]
            )
