"""The one format in which runs are kept, in the cache and in records."""

import base64
import json
import mimetypes
import re
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from proofpages.disk import digest
from proofpages.run.model import PLOTLY, CellRun, Output, Run, is_binary

FORMAT = 1
# Longer text goes to a file of its own, where it does not drown a diff.
_LONGEST_INLINE = 20_000
_CELL_FLAGS = ("inline", "withheld", "raised")


def _lines(text: str) -> list[str]:
    return text.split("\n")


def _suffix(kind: str) -> str:
    if kind == PLOTLY:
        return ".json"
    return ".html" if kind.endswith("html") else mimetypes.guess_extension(kind) or ".txt"


def checksum(run: Run) -> str:
    return digest(repr([(c.code, [(o.kind, o.content) for o in c.outputs]) for c in run.cells]))


def to_json(run: Run, attach: Callable[[str, bytes], None] | None = None) -> dict[str, Any]:
    """With `attach`, pictures and long outputs are handed to it under a file name."""

    def output(value: Output) -> dict[str, Any]:
        fields: dict[str, Any] = {key: item for key, item in asdict(value).items() if item}
        drawn = value.kind.startswith("image/") or "<svg" in value.content[:1000]
        if attach and (drawn or is_binary(value.kind) or len(value.content) > _LONGEST_INLINE):
            fields["file"] = digest(value.data) + _suffix(value.kind)
            attach(fields["file"], value.data)
            del fields["content"]
        return {k: _lines(v) if k in ("content", "plain") else v for k, v in fields.items()}

    cells = [
        {"code": _lines(cell.code)}
        | {key: getattr(cell, key) for key in _CELL_FLAGS if getattr(cell, key)}
        | {"outputs": [output(value) for value in cell.outputs]}
        for cell in run.cells
    ]
    return {
        "format": FORMAT,
        "cells": cells,
        "checksum": checksum(run),
        "kernel": run.kernel,
        "uses": run.uses,
        "inputs": run.inputs,
    }


def from_json(stored: dict[str, Any], fetch: Callable[[str], bytes] | None = None) -> Run:
    """Raises KeyError, TypeError or ValueError on anything malformed."""

    def output(fields: dict[str, Any]) -> Output:
        kind, content = str(fields["kind"]), "\n".join(fields.get("content", []))
        if "file" in fields:
            if not fetch or not re.fullmatch(r"\w+\.\w+", fields["file"]):
                raise ValueError(f"{fields['file']} is not a file of this record")
            data = fetch(fields["file"])
            text = base64.b64encode(data) if is_binary(kind) else data.replace(b"\r\n", b"\n")
            content = text.decode()
        plain = "\n".join(fields.get("plain", []))
        return Output(
            kind, content, plain, int(fields.get("width", 0)), int(fields.get("height", 0))
        )

    cells = [
        CellRun(
            "\n".join(cell["code"]),
            [output(fields) for fields in cell["outputs"]],
            **{key: cell[key] for key in _CELL_FLAGS if key in cell},
        )
        for cell in stored["cells"]
    ]
    return Run(cells, stored["kernel"], dict(stored["inputs"]), list(stored["uses"]))


def dumps(stored: dict[str, Any]) -> bytes:
    return (json.dumps(stored, indent=1, ensure_ascii=False) + "\n").encode(errors="replace")
