"""One post, cell by cell, in a kernel of its own."""

import shutil
import signal
import sys
import threading
import time
from collections.abc import Callable
from queue import Empty
from typing import Any

from proofpages.posts.model import Cell, Claim
from proofpages.posts.post import Post
from proofpages.project import Project
from proofpages.run import claims
from proofpages.run.inputs.journal import PROGRAM, Act, Seen
from proofpages.run.inputs.privacy import secret_values
from proofpages.run.inputs.probe import START_AFRESH
from proofpages.run.kernels.launch import Kernel
from proofpages.run.kernels.pool import Pool
from proofpages.run.kernels.preload import Step
from proofpages.run.model import CellRun, Failure, Run, is_binary
from proofpages.run.outputs.cleaning import Scrubber, drop_noise
from proofpages.run.outputs.tracebacks import failure_from
from proofpages.run.outputs.transcript import TooMuch, Transcript
from proofpages.run.plotted import picture_key

_TICK = 0.05
_START_SECONDS = 120
# Tells the kernel's probe that the last cell has run.
FINISH = "__import__('sys').modules['proofpages.run.inputs.probe'].PROBE.finish()"
_INLINE = (
    "(lambda value: display(value) if hasattr(value, '_repr_markdown_') else print(value, end=''))"
    "(({}\n))"
)


class Cancelled(Exception):
    """The run is no longer wanted."""


class Died(Exception):
    def __init__(self, code: int) -> None:
        self.code = code


def execute(
    project: Project,
    post: Post,
    pool: Pool,
    steps: list[Step],
    cancel: threading.Event,
    *,
    trace: bool = True,
    begin: Callable[[Kernel, Scrubber, threading.Event], "Session"] | None = None,
) -> tuple[Run, Seen]:
    """The run, and what it was seen to use. A cancelled one may have written files too.

    `begin` makes the session, where a plain one will not do.
    """
    run = empty_run(post)
    try:
        kernel = Kernel(project, post, pool, steps, trace)
    except OSError as error:
        run.failure = Failure(0, f"the kernel did not start: {error}", _why_not(project))
        return run, Seen()
    session = (begin or Session)(kernel, Scrubber(project.root, kernel.alias), cancel)
    seen = session.perform(post, run)
    if run.failure and not session.transcript.cells:
        run.failure.problem, run.failure.remedy = "the kernel did not start", _why_not(project)
    if session.exit_code == START_AFRESH and steps:
        return execute(project, post, pool, [], cancel, trace=trace, begin=begin)
    # The system lets no traced process gain rights, as sudo does.
    if seen[Act.NEEDS_PRIVILEGE] and trace:
        return execute(project, post, pool, steps, cancel, trace=False, begin=begin)
    return run, seen


def empty_run(post: Post) -> Run:
    """Returns a run of the post in which no cell has any output yet."""
    return Run([CellRun(cell.code, inline=cell.inline) for cell in post.cells], post.kernel)


def _why_not(project: Project) -> str:
    hiding = (p for p in project.code.glob("*") if p.stem in sys.stdlib_module_names)
    names = ", ".join(project.name(path) for path in hiding)
    return f"Rename {names}: Python has a module of that name." if names else "Install it again."


class Session:
    """The talk with one kernel."""

    def __init__(self, kernel: Kernel, scrub: Scrubber, cancel: threading.Event) -> None:
        self.kernel, self.scrub, self.cancel = kernel, scrub, cancel
        self.transcript = Transcript()
        self.client = kernel.client
        self.read_to = dict.fromkeys(kernel.logs, 0)
        self.deadline = self.next_look = 0.0
        self.exit_code: int | None = None

    def perform(self, post: Post, run: Run, first: int = 0) -> Seen:
        """Fill in `run`, from the cell `first` on. Returns what the kernel was seen to use."""
        try:
            self._run(post, run, first)
        finally:
            seen = self._end()
        self.collect(run, seen)
        claims.judge(post, run)
        if not self.kernel.probed:
            seen[Act.USED_UNSEEN].add(PROGRAM)
            seen[Act.READ_SETTINGS].add(f"{self.kernel.spec_folder}/kernel.json")
        return seen

    def _end(self) -> Seen:
        self.kernel.stop()
        seen = Seen(self.kernel.journal, self.kernel.alias)
        shutil.rmtree(self.kernel.folder, ignore_errors=True)
        return seen

    def _run(self, post: Post, run: Run, first: int) -> None:
        at, seconds = min(first, len(post.cells) - 1), float(_START_SECONDS)
        try:
            if not first:
                self._connect()
            for at, cell in enumerate(post.cells[first:], first):
                seconds = cell.options.timeout
                if failure := self._cell(at, cell, run.cells[at]):
                    run.failure = failure
                    break
            self._finish(failed=run.failure is not None)
        except Cancelled:
            run.failure = Failure(at, "this run was cancelled", "")
        except TimeoutError:
            remedy = "Unless it waits for input or never ends, allow more with `#| timeout: 3600`."
            if self.transcript.state:
                remedy += (
                    f"\nIt runs every state, and was at {self.transcript.state}."
                    " Give fewer choices, or use `interact_manual` for a still."
                )
            run.failure = Failure(at, f"this cell timed out after {seconds:g} seconds", remedy)
        except TooMuch as limit:
            remedy = "Look for an endless loop, or write the output to a file."
            run.failure = Failure(at, f"this cell {limit}", remedy)
            self.transcript.cells[-1].clear()
        except Died as death:
            self.exit_code = death.code
            run.failure = run.failure or self._death(at, death.code)

    def collect(self, run: Run, seen: Seen) -> None:
        """Give each cell its outputs, with no secret or local path in them."""
        secrets = secret_values(seen, in_traceback=False)
        in_errors = secret_values(seen, in_traceback=True)
        plots = (line.partition(" ") for line in seen[Act.PLOTTED])
        run.plots = {key: self.scrub(data, secrets) for key, _, data in plots}
        for number in range(len(self.transcript.cells)):
            run.cells[number].outputs = outputs = self.transcript.outputs(number)
            for output in outputs:
                if run.plots and output.kind.startswith("image/"):
                    output.plotted = run.plots.get(picture_key(output.data), "")
                masked = in_errors if output.kind == "error" else secrets
                if not is_binary(output.kind):
                    output.content = self.scrub(output.content, masked).replace("\r\n", "\n")
                output.plain = self.scrub(output.plain, masked)
                output.state = self.scrub(output.state, secrets)

    def _scrubbed(self, error: str) -> str:
        return self.scrub(error, secret_values(Seen(self.kernel.journal), in_traceback=True))

    def _is_unwanted(self) -> bool:
        return self.cancel.is_set()

    def _watch(self) -> None:
        """Raise if there is any reason to stop waiting."""
        if (now := time.monotonic()) < self.next_look:
            return
        self.next_look = now + _TICK
        if self._is_unwanted():
            raise Cancelled
        if (code := self.kernel.exit_code()) is not None:
            raise Died(code)
        if now > self.deadline:
            raise TimeoutError
        logs = self.kernel.logs.items()
        self.transcript.expect(sum(log.stat().st_size - self.read_to[name] for name, log in logs))

    def _next(self, channel: Any) -> dict[str, Any]:
        while True:
            self._watch()
            try:
                return channel.get_msg(timeout=_TICK)
            except Empty:
                continue

    def _connect(self) -> None:
        """Wait until output reaches us. Jupyter's own wait idles for a further 0.2 s."""
        self.deadline = time.monotonic() + _START_SECONDS
        while True:
            self.client.kernel_info()
            self._next(self.client.shell_channel)
            try:
                self.client.iopub_channel.get_msg(timeout=_TICK)
                break
            except Empty:
                continue
        self._native_output()

    def _send(self, code: str, take: Callable[[str, Any], None], **how: Any) -> dict[str, Any]:
        request = self.client.execute(code, allow_stdin=False, stop_on_error=False, **how)
        while True:
            message = self._next(self.client.iopub_channel)
            kind, content = message["msg_type"], message["content"]
            if message.get("buffers"):  # such as the picture of a widget
                content["buffers"] = message["buffers"]
            if kind != "status":
                take(kind, content)
            elif content["execution_state"] == "idle" and _answers(message, request):
                break
        while not _answers(reply := self._next(self.client.shell_channel), request):
            continue
        return reply["content"]

    def _cell(self, at: int, cell: Cell, result: CellRun) -> Failure | None:
        self.transcript.begin()
        self.deadline = time.monotonic() + cell.options.timeout * self.kernel.patience
        code = _INLINE.format(cell.code) if cell.inline and cell.language == "python" else cell.code
        if isinstance(cell, Claim):
            code = claims.kernel_code(cell)
        reply = self._send(code, self.transcript.take)
        for stream, text in self._native_output().items():
            if text and self.kernel.probed:
                self.transcript.write(stream, text)
        for item in reply.get("payload") or []:
            if item.get("source") == "ask_exit":
                return Failure(at, "this cell exits the kernel", "Remove the call that exits.")
            if item.get("source") == "page":  # the answer to `len?`
                self.transcript.take("display_data", item)
        # A widget, or a value's own display, shows its exception and lets the cell go on.
        error = reply if reply["status"] != "ok" else {}
        if not error.get("traceback") or error.get("ename") == "NoneType":
            error = self.transcript.error or error
        result.raised = bool(error)
        if not result.raised or cell.options.error:
            return None
        name, message = error.get("ename") or "an error", str(error.get("evalue", ""))
        traceback = self._scrubbed(self.transcript.traceback(error))
        return failure_from(at, name, self._scrubbed(message), traceback)

    def _native_output(self) -> dict[str, str]:
        """What native code and subprocesses have written since the last look."""
        texts = {}
        for stream, path in self.kernel.logs.items():
            with path.open("rb") as log:
                log.seek(self.read_to[stream])
                texts[stream] = log.read().decode(errors="replace")
                self.read_to[stream] = log.tell()
        return texts

    def _finish(self, failed: bool) -> None:
        if self.kernel.probed:
            self.deadline = time.monotonic() + (5 if failed else _START_SECONDS)
            self._send(FINISH, lambda kind, content: None, silent=True)

    def _death(self, at: int, code: int) -> Failure:
        last_words = drop_noise(self._native_output()["stderr"]).splitlines()[-15:]
        how, remedy = f"exited with code {code}", "Remove the call that exits or crashes."
        if code == -9:
            how, remedy = "was killed", "It most likely ran out of memory: make the cell use less."
        elif code < 0:
            how, remedy = (
                f"crashed ({signal.strsignal(-code)})",
                "Look at the native code it calls.",
            )
        detail = self._scrubbed("\n".join(last_words))
        return Failure(at, f"the kernel {how} in this cell", remedy, detail)


def _answers(message: dict[str, Any], request: str) -> bool:
    return message["parent_header"].get("msg_id") == request
