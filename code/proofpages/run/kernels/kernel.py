"""The Python kernel of a post, started the same way whether it was forked or not."""

import ctypes
import os
import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from typing import Any

from ipykernel import iostream, kernelapp
from traitlets.config import Config

from proofpages.run.inputs.callers import owner
from proofpages.run.inputs.journal import Act
from proofpages.run.inputs.probe import PROBE
from proofpages.run.kernels import plots, shifting
from proofpages.run.kernels.descriptors import flush_descriptors
from proofpages.run.kernels.generators import SHARED
from proofpages.run.kernels.imports import HEAVY, ImportHook

# What to do with each of these modules, once it is imported and the post has begun.
_SET_UP = {
    **{name: SHARED[name].start for name in ("numpy.random", "tensorflow", "torch")},
    "matplotlib.backend_bases": lambda module: plots.watch(
        module, partial(PROBE.note, Act.PLOTTED)
    ),
}
# Of all that the slow packages bring with them, Rich alone draws a number as it is imported.
_IMPORTED_EARLY = (*HEAVY, "rich.style")
_PR_SET_CHILD_SUBREAPER = 36
_SETTINGS = Config(
    # The runner reads the two descriptors itself, after each cell, so their order is fixed.
    IPKernelApp={"capture_fd_output": False},
    HistoryManager={"enabled": False},
    InteractiveShell={"xmode": "Plain"},
    InlineBackend={"figure_formats": {"retina"}},
)
_AT_START = (
    *("ipykernel.debugger", "tornado.platform.asyncio", "IPython.extensions.storemagic"),
    *("IPython.core.debugger", "IPython.core.completerlib", "IPython.core.oinspect"),
)

# A kernel imports these as it starts. Here it is done once for all that are forked, and without
# the slow debugpy, since nobody attaches a debugger to a build.
sys.modules["debugpy"] = None  # type: ignore[assignment]
for _name in _AT_START:
    with suppress(ImportError):
        import_module(_name)
del sys.modules["debugpy"]

_SHIFT = shifting.asked_for()
PROBE.install(watch_clock=not _SHIFT)


class _App(kernelapp.IPKernelApp):
    def parse_command_line(self, argv: object = None) -> None:
        """There is none, and setting up the parser takes a fifth of the start."""


@contextmanager
def _seeded(name: str) -> Iterator[None]:
    state, numpy = random.getstate(), sys.modules.get("numpy.random")
    # It may be half imported itself.
    numpy_state = numpy.get_state() if numpy and hasattr(numpy, "get_state") else None
    yield
    if name in _IMPORTED_EARLY:
        # A forked kernel imported this long before, so importing must not use up random numbers.
        random.setstate(state)
        if numpy and numpy_state:
            numpy.set_state(numpy_state)
        elif hasattr(sys.modules.get("numpy.random"), "seed"):
            sys.modules["numpy.random"].seed(0)
    if name in _SET_UP:
        _SET_UP[name](sys.modules[name])


def _without_port(socket: Any, **options: Any) -> iostream.IOPubThread:
    """ipykernel would listen on TCP for the prints of forked workers."""
    return iostream.IOPubThread(socket, **{**options, "pipe": False})


def _print_to_descriptors() -> None:
    sys.stdout, sys.stderr = (open(n, "w", 1, "utf-8", closefd=False) for n in (1, 2))  # noqa: SIM115


def _explore_widget(widget: Any) -> None:
    from proofpages.explorer.interact import display_interactive

    display_interactive(widget)


def main(connection_file: str, root: str, journal: str, readings: str) -> None:
    sys.argv = ["ipykernel_launcher.py"]
    if os.name == "posix":
        vars(kernelapp)["IOPubThread"] = _without_port
        os.register_at_fork(after_in_child=_print_to_descriptors)
    if sys.platform == "linux":
        # Orphans become the kernel's children, and so are found and ended with it.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1)
    app = _App.instance(config=_SETTINGS, connection_file=connection_file)
    app.initialize([])
    app.shell.events.register("post_execute", flush_descriptors)
    # This tells `explore` to send its states one by one.
    app.shell.meta.proofpages = True
    displayers = app.shell.display_formatter.ipython_display_formatter
    displayers.for_type_by_name("ipywidgets.widgets.interaction", "interactive", _explore_widget)
    for number, stream in ((1, sys.stdout), (2, sys.stderr)):
        vars(stream)["fileno"] = partial(int, number)

    # The post's folder, where Jupyter has it. IPython leaves it out under Python's -P.
    packages = (at for at, folder in enumerate(sys.path) if folder.endswith("-packages"))
    sys.path.insert(next(packages, 0), "")

    # Not sooner: IPython draws a random tip whenever it is asked whether it is ready.
    def begin(_: object) -> None:
        app.shell.events.unregister("pre_run_cell", begin)
        random.seed(0)
        for name in _SET_UP.keys() & sys.modules.keys():
            _SET_UP[name](sys.modules[name])
        if _SHIFT:
            _SHIFT.begin(root, readings)
            app.shell.events.register("post_run_cell", _SHIFT.end_cell)
        PROBE.begin(root, journal)

    app.shell.events.register("pre_run_cell", begin)
    hook = ImportHook(
        lambda path: owner(path) == "user", _seeded, also=[*_IMPORTED_EARLY, *_SET_UP]
    )
    hook.on_missing = PROBE.not_found
    hook.install()
    app.start()


if __name__ == "__main__":
    main(*sys.argv[1:])
