"""Claims in a run. One that holds leaves no output, so its record is the same on every machine."""

from functools import cache
from pathlib import Path

from proofpages.posts.model import Cell, Claim
from proofpages.posts.post import Post
from proofpages.run.model import Failure, Output, Run

FALSE = "this claim is false"
_REMEDY = "Reread the passage. Mend its words and its claim, or the code behind the result."


@cache
def _evaluator() -> str:
    return (Path(__file__).parent / "kernels" / "verdict.py").read_text("utf-8")


def kernel_code(claim: Claim) -> str:
    """Returns code whose last output says whether the claim holds."""
    if claim.language == "bash":
        return f"if {claim.expression}; then echo true; else echo false; fi"
    if claim.language != "python":
        return claim.expression
    # A cell may have given any builtin's name to something else.
    return (
        f"(lambda own, builtins: builtins.exec({_evaluator()!r}, own) "
        f"or own['report']({claim.expression!r}, builtins.globals()))({{}}, __import__('builtins'))"
    )


def judge(post: Post, run: Run) -> None:
    """Fails a finished run on its first false claim, so that one run finds them all."""
    reached = run.failure.cell if run.failure else len(run.cells)
    for cell, result in zip(post.cells[:reached], run.cells, strict=False):
        if isinstance(cell, Claim):
            result.outputs = _evidence(cell, result.outputs)
    if not run.failure:
        run.failure = next(iter(_false_before(reached, post, run).values()), None)


def _evidence(claim: Claim, outputs: list[Output]) -> list[Output]:
    """Nothing for a claim that holds; otherwise the values that it saw."""
    kinds = ("text/plain",) if claim.language == "python" else ("text/plain", "text/html", "stdout")
    answers = [output.plain or output.content for output in outputs if output.kind in kinds]
    answer = answers[-1].strip() if answers else "nothing"
    if claim.language == "python":
        verdict, _, values = answer.partition("\n")
        return [] if verdict == "True" else [Output("stdout", values)]
    # As R, Julia and Octave print it.
    if answer.lower().removeprefix("[1] ") in ("true", "ans = 1"):
        return []
    return [Output("stdout", f"It gave: {answer}")]


def stopped_early(run: Run) -> bool:
    """Returns whether some cells did not run. A false claim stops none."""
    return run.failure is not None and not run.failure.problem.startswith(FALSE)


def false_claims(post: Post, run: Run) -> dict[Cell, Failure]:
    """Returns a failure for each claim that was evaluated and found false."""
    if not run.failure:
        return {}
    return _false_before(run.failure.cell if stopped_early(run) else len(run.cells), post, run)


def _false_before(end: int, post: Post, run: Run) -> dict[Cell, Failure]:
    failures: dict[Cell, Failure] = {}
    for at, (cell, result) in enumerate(zip(post.cells[:end], run.cells, strict=False)):
        if isinstance(cell, Claim) and result.outputs:
            problem = f"{FALSE}: {cell.expression}"
            failures[cell] = Failure(at, problem, _REMEDY, result.outputs[0].content)
    return failures
