"""A post that does not run: its saved outputs, and the labels that say they are unchecked."""

from dataclasses import replace

from proofpages.findings import Fault, Finding
from proofpages.posts.model import Cell, Claim, Fence
from proofpages.posts.post import Post
from proofpages.project import Project
from proofpages.run.model import CellRun, Output

NOTE = (
    '<aside class="pp-checked pp-checked--unchecked" data-pp-needs="cells" data-search-exclude '
    'aria-label="How this was checked"><p><b>How this was checked</b> <span>Not checked</span></p>'
    "<ul><li>This post is an archive: its cells were not run, and any outputs are those that were "
    "saved with it.</li></ul></aside>"
)
LABEL = (
    '<p class="pp-unchecked pp-archive" data-pp-needs="cells" data-search-exclude><b>Unchecked</b> '
    "An archived post. Its code was not run again, and its outputs are as they were saved.</p>"
)


def is_unchecked(post: Post) -> bool:
    """Whether it is an archive with any code that would otherwise be under the gate."""
    return post.archived and has_code(post)


def has_code(post: Post) -> bool:
    """Whether it has cells, or fences of Python."""
    return bool(post.all(Cell)) or any("py" in fence.language for fence in post.all(Fence))


def archived_results(project: Project, post: Post) -> tuple[dict[Cell, CellRun], list[Finding]]:
    """Returns what each cell of an archive shows, and what is wrong with its saved outputs."""
    if not post.archived or not post.all(Cell):
        return {}, []
    from proofpages.render.outputs.untrusted import disarmed
    from proofpages.run.archives import saved_results

    try:
        results = saved_results(project, post)
    except Fault as fault:
        return {}, list(fault.findings)
    for cell, result in results.items():
        result.outputs = [disarmed(_as_shown(cell, output)) for output in result.outputs]
    remedy = "Type the value instead, or remove `enabled: false` to run the post."
    findings = [
        Finding(cell.place, f"the inline value `{cell.code}` has no saved result", remedy)
        for cell in post.all(Cell)
        if cell.inline and cell not in results and not isinstance(cell, Claim)
    ]
    return results, findings


def _as_shown(cell: Cell, output: Output) -> Output:
    if output.kind == "stdout" and cell.options.output == "asis":
        return replace(output, kind="text/markdown")
    return output
