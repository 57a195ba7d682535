"""A pytest plugin that tells the gate how each test ended, and what it ran and read."""

import json
import os
import sys
import threading
from collections import defaultdict
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from importlib.util import source_from_cache
from typing import Any

import coverage
import pytest

from proofpages.run.kernels.imports import ImportHook
from proofpages.run.kernels.warm import kill_children


def _watch_files() -> set[str]:
    """Returns a set that gains each path that Python opens or lists from now on."""
    paths: set[str] = set()
    # A test may replace these.
    absolute, decoded = os.path.abspath, os.fsdecode

    def hook(event: str, args: tuple[Any, ...]) -> None:
        if event in {"open", "os.listdir", "os.scandir"}:
            with suppress(TypeError, OSError):  # It is a descriptor, or the folder is gone.
                paths.add(absolute(decoded(args[0] or ".")))

    sys.addaudithook(hook)
    return paths


class Witness:
    def __init__(self, code: str, report: str) -> None:
        self.report = report
        self.coverage = coverage.Coverage(data_file=None, config_file=False, include=[f"{code}/*"])
        self.coverage.set_option("run:disable_warnings", ["no-data-collected"])
        self.coverage.set_option("run:core", "ctrace")  # The default of 3.14 has no contexts.
        self.contexts = [""]
        self.outcomes: dict[str, bool] = {}
        self.fixtures: dict[str, set[str]] = defaultdict(set)
        self.failures: list[dict[str, Any]] = []
        self.opened = _watch_files()
        # What a module runs while it is imported is no test's doing.
        ImportHook(lambda path: path.startswith(code + os.sep), lambda _: self.during("")).install()
        self.coverage.start()

    @contextmanager
    def during(self, context: str) -> Iterator[None]:
        self.contexts.append(context)
        self.coverage.switch_context(context or "import")
        try:
            yield
        finally:
            self.contexts.pop()
            self.coverage.switch_context(self.contexts[-1] or "import")

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        for name in getattr(item, "fixturenames", ()):
            self.fixtures[f"fixture {name}"].add(item.nodeid)
        with self.during(item.nodeid):
            return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, object, object]:
        # A shared fixture runs once, on behalf of every test that uses it.
        shared = fixturedef.scope != "function"
        with self.during(f"fixture {fixturedef.argname}" if shared else self.contexts[-1]):
            return (yield)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        passed = report.passed and not hasattr(report, "wasxfail")
        self.outcomes[report.nodeid] = self.outcomes.get(report.nodeid, True) and passed
        self.pytest_collectreport(report)

    def pytest_collectreport(self, report: pytest.CollectReport | pytest.TestReport) -> None:
        if report.failed:
            line = (report.location[1] or 0) + 1 if isinstance(report, pytest.TestReport) else 1
            failure = {"test": report.nodeid, "line": line, "text": report.longreprtext}
            self.failures.append(failure)

    def pytest_unconfigure(self) -> None:
        self.coverage.stop()
        data, passed = self.coverage.get_data(), {t for t, ok in self.outcomes.items() if ok}

        def tests(contexts: list[str]) -> list[str]:
            behind = (
                test for context in contexts for test in self.fixtures.get(context, [context])
            )
            return sorted({test.partition("[")[0] for test in behind if test in passed})

        lines = {
            path: {line: tests(names) for line, names in data.contexts_by_lineno(path).items()}
            for path in data.measured_files()
        }
        # A module may have been read from its bytecode alone.
        compiled = [path for path in list(self.opened) if path.endswith(".pyc")]
        for path in compiled:
            with suppress(ValueError):
                self.opened.add(source_from_cache(path))
        report = {"passed": len(passed), "failures": self.failures, "lines": lines}
        report["opened"] = list(self.opened)
        with open(self.report, "w", encoding="utf-8") as file:
            json.dump(report, file)


def _end_with(gate: int) -> None:
    # An event's wait, since a test may replace `time.sleep`.
    while os.getppid() == gate:
        threading.Event().wait(0.5)
    kill_children(os.getpid())
    os._exit(1)


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    # Before any conftest.py imports the project's code. Popped, for tests that start pytest.
    if settings := os.environ.pop("PROOFPAGES_WITNESS", None):
        threading.Thread(target=_end_with, args=[os.getppid()], daemon=True).start()
        early_config.pluginmanager.register(Witness(*json.loads(settings)))
