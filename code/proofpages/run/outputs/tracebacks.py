"""Tracebacks that point into the post."""

import re

from proofpages.findings import Finding
from proofpages.posts.post import Post
from proofpages.run.claims import FALSE, false_claims
from proofpages.run.model import Failure, Run

_CELL_LINE = re.compile(r"Cell (\d+), line (\d+)")
_LONGEST = 40

_REMEDIES = {
    "StdinNotImplementedError": "Nobody can type here: give the value in the code instead.",
    "SystemExit": "Remove the call that exits.",
    "MemoryError": "Use less memory, or run the post on a larger machine with `freeze: true`.",
    "ModuleNotFoundError": "Fix the import, or add the package to the project's requirements.",
    "FileNotFoundError": "Cells start in the post's own folder: give the path from there.",
}


def failure_from(cell: int, name: str, message: str, traceback: str) -> Failure:
    lines = traceback.splitlines()
    if len(lines) > _LONGEST:
        lines[_LONGEST // 2 : -_LONGEST // 2] = ["..."]
    mine = [int(line) for number, line in _CELL_LINE.findall(traceback) if int(number) == cell + 1]
    if name == "KeepError":
        problem, _, remedy = message.partition("\n")
        return Failure(cell, problem, remedy, line=mine[0] if mine else 0)
    message = re.sub(r" \(\d+\.py, line \d+\)", "", message.strip().partition("\n")[0][:200])
    problem = f"this cell raised {name}: {message}"
    if name == "StdinNotImplementedError":
        problem, lines = "this cell waits for input from the keyboard", lines[:3]
    elif name == "SystemExit":
        lines = []
    remedy = _REMEDIES.get(name, "Fix the cell, or add `#| error: true` to publish the error.")
    return Failure(cell, problem.rstrip(": "), remedy, "\n".join(lines), mine[-1] if mine else 0)


def failures(post: Post, run: Run) -> list[Finding]:
    """Returns every false claim of a run, and what stopped it."""
    found = [*false_claims(post, run).values(), *filter(None, [run.failure])]
    return list(dict.fromkeys(locate(failure, post) for failure in found))


def locate(failure: Failure, post: Post) -> Finding:
    def place(match: re.Match[str]) -> str:
        if not 0 < int(match[1]) <= len(post.cells):
            return match[0]
        return str(post.cells[int(match[1]) - 1].code_place.down(int(match[2]) - 1))

    cell = post.cells[failure.cell]
    if cell.inline and not failure.problem.startswith(FALSE):
        problem = failure.problem.replace("this cell", cell.called)
        return Finding(cell.place, problem, "Fix it, or move it below the cell that it needs.")
    here = cell.code_place.down(failure.line - 1) if failure.line else cell.place
    return Finding(here, failure.problem, failure.remedy, _CELL_LINE.sub(place, failure.detail))
