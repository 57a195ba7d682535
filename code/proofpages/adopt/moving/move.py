"""Makes the new blog in a folder aside, mends it until the site builds, and only then writes it."""

import posixpath
import re
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

from proofpages import html
from proofpages.adopt import scaffold
from proofpages.adopt.jekyll.source import ABOUT_THE_REPOSITORY
from proofpages.adopt.moving.documents import Document
from proofpages.adopt.moving.fastpages import is_fastpages, read_fastpages
from proofpages.adopt.moving.links import Links
from proofpages.adopt.moving.plan import Page, Plan, listed
from proofpages.adopt.moving.quarto import CONFIGS, read_quarto
from proofpages.adopt.moving.trial import Trial, Verify
from proofpages.adopt.names import Names
from proofpages.adopt.origin import requirement
from proofpages.disk import write_new
from proofpages.findings import Fault, Finding, Place, counted
from proofpages.posts.file_types import FORMS, form_of
from proofpages.posts.notebooks import is_percent_script
from proofpages.posts.quarto_keys import person_details


@dataclass
class Moved:
    # What needs a person.
    findings: list[Finding]
    summary: str
    passes: bool


def kind_of(old: Path) -> str:
    """Returns "Quarto" or "fastpages", or "" for any other folder."""
    if any((old / name).is_file() for name in CONFIGS):
        return "Quarto"
    return "fastpages" if is_fastpages(old) else ""


def move_in(old: Path, new: Path, source: str | None, verify: Verify) -> Moved:
    """Write the blog at `new`. `old` is only read."""
    scaffold.refuse_target(new, old)
    tool, kind = requirement(source), kind_of(old)
    try:
        plan = (read_quarto if kind == "Quarto" else read_fastpages)(old.resolve())
    except Fault as fault:
        raise Fault(*(finding.below(old) for finding in fault.findings)) from None
    plan.keep_addresses()
    files = _files(plan, tool)
    with tempfile.TemporaryDirectory() as folder:
        stage = Path(folder).resolve()
        write_new(stage, files)
        trial = Trial(plan, stage, verify)
        passes = trial.mend()
        made = (path for path in stage.rglob("*") if path.is_file())
        names = {path.relative_to(stage).as_posix(): path for path in made}
        write_new(
            new, {name: path for name, path in names.items() if not name.startswith(".cache/")}
        )

    findings = [note.below(old) for note in _in_order(plan.notes)]
    findings += [finding.below(new) for finding in _in_order(plan.findings)]
    findings += scaffold.out_of_reach(tool, new / "requirements.txt")
    posts = sum(page.is_post for page in plan.pages)
    summary = f"From {kind}: {counted(posts, 'post')}, {counted(len(plan.pages) - posts, 'page')}."
    if trial.archives:
        summary += (
            f" Nothing was run. Archived and labelled unchecked: {trial.archives}.\n"
            "To bring one under the gate, remove `enabled: false` from it and run: make accept"
        )
    return Moved(findings, summary, passes)


def _in_order(findings: list[Finding]) -> list[Finding]:
    """Those of one file that have one remedy make one entry."""
    groups: dict[tuple[str, str], list[Finding]] = {}
    for each in sorted(findings, key=lambda f: (f.place.path, f.place.cell, f.place.line)):
        groups.setdefault((each.place.path, each.remedy), []).append(each)
    entries = []
    for first, *others in map(dict.fromkeys, groups.values()):
        below = (str(other.place).removeprefix(f"{other.place.path}:") for other in others)
        more = [f"also {at}: {other.problem}" for at, other in zip(below, others, strict=True)]
        entries.append(replace(first, detail="\n".join([first.detail, *more]).strip()))
    return entries


def _files(plan: Plan, tool: str) -> scaffold.Files:
    settings = plan.settings
    settings.blog |= {"categories_url_format": "categories/{slug}"}
    if any(not page.is_post and form_of(page.new) != ".md" for page in plan.pages):
        settings.options["notebooks"] = "."
    if feeds := [name for name in dict.fromkeys(plan.feeds) if name != "feed.xml"]:
        settings.options["feed_aliases"] = feeds
    for page in plan.pages:
        if page.document.has_code():
            page.document.archive()
    _keep_headers(plan)
    links = Links(plan)
    for folder in plan.folders:
        links.front_matter(folder.document, folder)
    links.convert()
    _follow_markup(plan, links)

    docs: scaffold.Files = {plan.moved(old): plan.root / old for old in plan.copied}
    texts = {page.new: page.document.text for page in (*plan.pages, *plan.folders)}
    if unwanted := [
        new for new in docs if new not in texts and _would_be_page(plan, new, docs[new])
    ]:
        escaped = (re.sub(r"[\\*?\[\]]", r"\\\g<0>", new) for new in unwanted)
        settings.more["exclude_docs"] = "".join(f"/{new}\n" for new in escaped)
    index = posixpath.normpath(f"{settings.blog['blog_dir']}/index.md")
    texts.setdefault(index, f"# {scaffold.as_markdown(settings.name)}\n")
    if authors := _authors(plan):
        texts[scaffold.AUTHORS] = scaffold.to_yaml({"authors": authors})
    docs |= {new: text.encode(errors="replace") for new, text in (plan.made | texts).items()}
    files = scaffold.common_files(settings, tool) | {f"docs/{new}": x for new, x in docs.items()}
    if any("application/vnd.plotly" in text for text in texts.values()):
        files["requirements.txt"] = cast(bytes, files["requirements.txt"]) + b"plotly\n"
    if (plan.root / ".gitignore").is_file() and "_config.yml" not in plan.files:
        files["docs/.gitignore"] = plan.root / ".gitignore"  # What was private stays out of git.
    for old in filter(ABOUT_THE_REPOSITORY.fullmatch, plan.files.keys() - plan.used):
        plan.used.add(old)
        files[f"old-{old}" if old.lower().startswith("readme") else old] = plan.root / old
    _note_the_rest(plan)
    return files


def _keep_headers(plan: Plan) -> None:
    """There a post's description stood under its title, and its picture only in lists."""
    name = f"{plan.post_dir}/_metadata.yml"
    if not (folder := next((each for each in plan.folders if each.new == name), None)):
        folder = Page(name, name, Document(name, ""), name)
        plan.folders.append(folder)
    for key, value in (("hide-description", False), ("hide", ["image"])):
        if key not in folder.document.meta:
            folder.document.set(key, value)


def _follow_markup(plan: Plan, links: Links) -> None:
    """A page of plain HTML needs its own scripts and pictures."""
    done: set[str] = set()
    while waiting := [old for old in plan.copied if old not in done]:
        done.update(waiting)
        for old in (old for old in waiting if old.endswith((".html", ".css", ".svg"))):
            text = (plan.root / old).read_text("utf-8-sig", "replace")
            as_page = Page(old, plan.moved(old), Document("", ""), old)
            for address in html.addresses(f"<style>{text}" if old.endswith(".css") else text):
                links.lead(address.partition("#")[0], as_page)


def _would_be_page(plan: Plan, new: str, source: bytes | Path) -> bool:
    """Whether a file that was no page would now be one, and so be published or run."""
    if form_of(new) not in FORMS:
        return False
    is_ours = new.startswith(f"{plan.post_dir}/") or "notebooks" in plan.settings.options
    if form_of(new) == ".py" and isinstance(source, Path):
        return is_ours and is_percent_script(source.read_text("utf-8-sig", "replace"))
    return is_ours or form_of(new) != ".ipynb" or new.startswith("notebooks/")


def _authors(plan: Plan) -> dict[str, dict[str, str]]:
    """The people who are named with more than a name. A post that names one gets the details."""
    people: dict[str, dict[str, str]] = {}
    for page in (*plan.folders, *plan.pages):
        for person in map(person_details, listed(page.document.meta.get("author"))):
            if person.get("url", "").startswith("http") or person.get("affiliation"):
                people.setdefault(person["name"], person)
    ids, authors = Names(), {}
    for name, person in people.items():
        author = {"name": name, "description": person["affiliation"], "avatar": ""}
        authors[ids.take(name, "author")] = author | (
            {"url": person["url"]} if person["url"] else {}
        )
    return authors


def _note_the_rest(plan: Plan) -> None:
    rest = [old for old in plan.files if old not in plan.used and old not in plan.copied]
    groups: dict[str, list[str]] = {}
    for old in rest:
        groups.setdefault(re.sub("/.*", "/", old), []).append(old)
    names = [
        files[0] if len(files) == 1 else f"{top} ({counted(len(files), 'file')})"
        for top, files in groups.items()
    ]
    if rest:
        problem = f"{counted(len(rest), 'file')} that no page uses stayed behind"
        remedy = (
            "Copy any that you need. Outside the posts folder, all files in docs/ are published."
        )
        plan.note(Place(rest[0]), problem, remedy, ", ".join(names))
