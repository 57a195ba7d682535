"""The project's tests, run beside the posts, and the lines that the passing ones reached."""

import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from proofpages.drift.passed_tests import PassedTests
from proofpages.findings import Finding, Place
from proofpages.project import Project
from proofpages.run.kernels.pool import project_environment
from proofpages.run.kernels.warm import kill_children
from proofpages.run.outputs.cleaning import Scrubber, drop_noise
from proofpages.run.progress import log

_NO_TESTS = 5
_DETAIL_LINES = 25


@dataclass
class Verdict:
    passed: int = 0
    findings: list[Finding] = field(default_factory=list)
    # For each file and line, the passing tests that ran it.
    lines: dict[Path, dict[int, list[str]]] = field(default_factory=dict)


def _may_hold_tests(project: Project) -> bool:
    """A folder of nothing but records is not worth starting pytest for."""
    if not project.tests.is_dir():
        return project.tests.exists()
    return any(path != project.records for path in project.tests.iterdir())


class Tests:
    """Starts pytest at once. Leaving the `with` block stops it."""

    def __init__(self, project: Project, *, unless_passed: bool = False) -> None:
        """With `unless_passed`, tests that passed on the project as it is now do not run."""
        self.project = project
        self.process: subprocess.Popen[bytes] | None = None
        self.folder = tempfile.TemporaryDirectory()
        self.report, self.log = (Path(self.folder.name, name) for name in ("report.json", "log"))
        if not _may_hold_tests(project):
            return
        self.passed = PassedTests(project)
        if unless_passed and self.passed.holds():
            log.debug(
                "The tests do not run, because nothing has changed for them since they passed"
            )
        else:
            self.passed.forget()
            self.process = self._start()

    def _start(self) -> "subprocess.Popen[bytes]":
        project = self.project
        command = [sys.executable, "-m", "pytest", "-p", "proofpages.drift.pytest_plugin"]
        command += ["-q", "--tb=short", "--maxfail=0", "-p", "no:cacheprovider"]
        command += ["--continue-on-collection-errors", f"--rootdir={project.root}"]
        # Lines are traced in this one process, by our own coverage.
        for plugin, flag in (("xdist", "-n0"), ("pytest_cov", "--no-cov")):
            if find_spec(plugin):
                command.append(flag)
        settings = json.dumps([str(project.code.resolve()), str(self.report)])
        env = project_environment(project.code)
        env |= {"PROOFPAGES_WITNESS": settings, "PYTEST_ADDOPTS": ""}
        with self.log.open("wb") as output:
            return subprocess.Popen(
                [*command, project.tests],
                cwd=project.root,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )

    def __enter__(self) -> "Tests":
        return self

    def __exit__(self, *_: object) -> None:
        if self.process and self.process.poll() is None:
            kill_children(self.process.pid)
            self.process.kill()
            self.process.wait()
        self.folder.cleanup()

    def verdict(self) -> Verdict:
        """Waits for the tests, and returns how they ended."""
        if not self.process:
            return Verdict()
        code = self.process.wait()
        if not self.report.exists():
            return Verdict(findings=[self._stopped(code)])
        report = json.loads(self.report.read_bytes())
        verdict = Verdict(report["passed"], list(map(self._failed, report["failures"])))
        for path, lines in report["lines"].items():
            verdict.lines[Path(path)] = {int(line): tests for line, tests in lines.items()}
        if not verdict.findings and code not in (0, _NO_TESTS):
            verdict.findings.append(self._stopped(code))
        if not verdict.findings:
            self.passed.remember(report["opened"])
        return verdict

    def _failed(self, failure: dict[str, Any]) -> Finding:
        file, _, test = failure["test"].partition("::")
        problem = f"the test {test} fails" if test else "these tests cannot be loaded"
        remedy = f"Fix the code or the test. To run it alone: pytest '{failure['test']}'"
        if "'code' is not a package" in failure["text"]:
            remedy = "code/ itself is on the import path: leave `code.` out of the import."
        place = Place(file or self.project.name(self.project.tests), failure["line"])
        return Finding(place, problem, remedy, self._tail(failure["text"]))

    def _stopped(self, code: int) -> Finding:
        return Finding(
            Place(self.project.name(self.project.tests)),
            f"pytest stopped early, with exit code {code}",
            "Run pytest to see why.",
            self._tail(self.log.read_text("utf-8", "replace")),
        )

    def _tail(self, text: str) -> str:
        lines = Scrubber(self.project.root)(drop_noise(text)).strip().splitlines()
        return "\n".join(lines[-_DETAIL_LINES:])
