"""Records: the committed result of each post, with its pictures as files beside it."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Any

from proofpages.disk import read_text, write_atomically
from proofpages.findings import Fault, Place
from proofpages.posts.post import Post
from proofpages.project import Project
from proofpages.run.inputs.kinds import Input, Inputs, Kind, Recorded
from proofpages.run.inputs.present import UNSET, Present
from proofpages.run.inputs.privacy import Privacy
from proofpages.run.model import Allowance, Output, Run, shown
from proofpages.run.store import encoding, format1, ledger

NAME = "record.json"
# What a record says in place of inputs that it may not hold.
PRIVATE_DATA = "private files, or files outside the project"
_ATTACHMENT = re.compile(r"[0-9a-f]{16}\.\w+")


@dataclass
class Record:
    run: Run
    listings: dict[str, str]
    # Files that the cells write and the prose shows.
    saved: dict[str, Output] = field(default_factory=dict)
    # False if the outputs are not those that `accept` wrote.
    intact: bool = True
    format: int = encoding.FORMAT
    saved_varies: dict[str, list[Allowance]] = field(default_factory=dict)

    @property
    def allowances(self) -> list[Allowance]:
        """All that may vary, in the cells and in the saved files."""
        lists = [*(cell.varies for cell in self.run.cells), *self.saved_varies.values()]
        return [allowance for allowances in lists for allowance in allowances]


def record_path(project: Project, uri: str) -> Path:
    # Without the suffix, so that a post keeps its record when it changes type.
    return project.records / PurePosixPath(uri).with_suffix("") / NAME


def for_record(post: Post, run: Run, present: Present) -> Run:
    """The run as a record, which is public, may hold it."""
    cells = []
    for cell, result in zip(post.cells, run.cells, strict=True):
        kept = replace(result, outputs=shown(cell, result))
        if len(kept.outputs) < len(result.outputs):
            kept.withheld = "stderr" if cell.options.shows_output else "all"
        if not cell.options.include:
            kept.code, kept.digest = "", result.meaning
        cells.append(kept)
    public, private = _sorted_out(run.inputs, post, present)
    if private:
        is_held_to_them = post.frozen or any(cell.varies for cell in cells)
        name = ledger.keep(private) if is_held_to_them else ""
        public[Input(Kind.WITHHELD, name)] = PRIVATE_DATA
    return replace(run, cells=cells, inputs=public, fresh=None)


def _sorted_out(inputs: Inputs, post: Post, present: Present) -> tuple[Inputs, Inputs]:
    """What a record may hold, and what matters although it may not."""
    privacy, public, private = Privacy(present), Inputs(), Inputs()
    for each, value in inputs.items():
        match each.kind.recorded:
            case Recorded.ALWAYS:
                public[each] = value
            case Recorded.WHETHER_SET:
                public[each] = value if value == UNSET else "set"
            case Recorded.IF_PUBLIC if privacy.is_public(each, post):
                public[each] = value
            case Recorded.IF_PUBLIC if each.kind is Kind.MADE:
                public[each] = "written"  # The site has to know that this file is a cell's.
            case Recorded.IF_PUBLIC:
                private[each] = value
            # Another post may read this, so a fresh clone cannot do without the run.
            case Recorded.NEVER if each.kind is Kind.WROTE and not Path(each.subject).is_absolute():
                public[Input(Kind.WITHHELD)] = "files that it wrote"
    return public, private


def holds_all_shown(post: Post, run: Run) -> bool:
    return not any(
        cell.options.shows_output
        and (
            result.withheld == "all"
            or (result.withheld and cell.options.warning and not cell.inline)
        )
        for cell, result in zip(post.cells, run.cells, strict=True)
    )


def load(project: Project, post: Post, path: Path | None = None) -> Record | None:
    """The post's record, or the one at `path`, in today's form whatever its format."""
    path = path or record_path(project, post.uri)
    if not path.exists():
        return None
    name = project.name(path)
    try:
        fields = json.loads(read_text(path, name))
        if fields["format"] not in (1, encoding.FORMAT):
            problem = f"this record has format {fields['format']}, which this release cannot read"
            raise NewerRecord.at(Place(name), problem, "Upgrade Proofpages.")
        run = encoding.from_json(fields, path.parent)
        if fields["format"] == 1:
            run = format1.upgraded(run)
        saved = {
            k: encoding.output_from_json(v, path.parent) for k, v in fields.get("saved", {}).items()
        }
        listings = {target: "\n".join(lines) for target, lines in fields["listings"].items()}
        intact = fields["checksum"] == encoding.checksum(run)
        varies = {
            name: list(map(encoding.allowance_from_json, file.get("varies", [])))
            for name, file in fields.get("saved", {}).items()
        }
        return Record(run, listings, saved, intact, fields["format"], varies)
    except (OSError, KeyError, TypeError, ValueError, AttributeError) as error:
        why = f"{Path(error.filename).name} is missing" if isinstance(error, OSError) else error
        if b"\n=======" in path.read_bytes():
            why = "it holds merge conflict markers"
        raise Fault.at(
            Place(name, getattr(error, "lineno", 1)),
            f"the record of {post.name} is damaged: {why}",
            f"Restore it from git, or run: proofpages accept {post.name}",
        ) from None


class NewerRecord(Fault):
    """Never overwritten, since this release cannot tell what it would lose."""


def save(project: Project, post: Post, record: Record) -> None:
    path = record_path(project, post.uri)
    attachments: dict[str, bytes] = {}
    listings = {target: text.split("\n") for target, text in record.listings.items()}
    fields: dict[str, Any] = {"format": None, "listings": listings}
    fields |= encoding.to_json(record.run, attachments) | {"format": record.format}
    if record.saved:
        fields["saved"] = {
            k: encoding.output_to_json(v, attachments) for k, v in record.saved.items()
        }
    for name, allowances in record.saved_varies.items():
        if allowances:
            fields["saved"][name]["varies"] = list(map(encoding.allowance_to_json, allowances))
    # Files are named by content and written first, so an interruption leaves the old record whole.
    for name, content in attachments.items():
        write_atomically(path.parent / name, content)
    write_atomically(path, encoding.dumps(fields))
    _sweep(path.parent, keep=set(attachments))


def move(project: Project, post: Post, old: Path) -> None:
    """Give the record at `old` to a post that was renamed, unchanged."""
    new = record_path(project, post.uri)
    attachments = [file for file in old.parent.iterdir() if _ATTACHMENT.fullmatch(file.name)]
    for file in (*attachments, old):
        write_atomically(new.parent / file.name, file.read_bytes())
    remove(old)


def remove(path: Path) -> None:
    path.unlink()
    _sweep(path.parent, keep=set())
    with suppress(OSError):
        path.parent.rmdir()


def _sweep(folder: Path, keep: set[str]) -> None:
    for file in folder.iterdir():
        if _ATTACHMENT.fullmatch(file.name) and file.name not in keep:
            file.unlink()
