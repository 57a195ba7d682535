"""Runs inside a kernel under `serve`, and can put its names back as they were before a cell.

Nothing is copied: a checkpoint holds the very objects, so a change made in place stays.
"""

import gc
import io
import sys
import weakref
from dataclasses import dataclass
from types import FunctionType, ModuleType
from typing import Any

from proofpages.run.inputs.callers import owner
from proofpages.run.kernels.generators import Restore, positions
from proofpages.run.kernels.settings import settings

# How far below a name to look for something that acts when it is freed.
_DEPTH, _MOST_LOOKED_AT = 3, 10_000
_SHARED = (type, ModuleType, FunctionType)
_PLAIN = (bool, int, float, complex, str, bytes, type(None))


@dataclass
class _Checkpoint:
    names: dict[str, Any]
    restores: list[Restore]


class Checkpoints:
    def __init__(self) -> None:
        # By the number of the cell that comes next.
        self.kept: dict[int, _Checkpoint] = {}
        # Whether a checkpoint has kept alive what a plain run would have freed: anything, and
        # something that acts when it is freed, as a file does that was never closed.
        self.has_held = self.has_delayed = False

    def mark(self, cell: int, oldest: int) -> str:
        """Note the state before `cell`, and forget those before `oldest`.

        Returns the words "held" and "delayed", each if it applies.
        """
        names = dict(vars(sys.modules["__main__"]))
        if previous := self.kept.get(cell - 1):
            self._look_at_unbound(previous.names, names)
        restores = [*positions(_reachable(names)), *settings()]
        self.kept = {at: each for at, each in self.kept.items() if oldest <= at < cell}
        self.kept[cell] = _Checkpoint(names, restores)
        return " ".join(["held"] * self.has_held + ["delayed"] * self.has_delayed)

    def rewind(self, cell: int) -> None:
        """Go back to the state before `cell`."""
        self.kept = {at: each for at, each in self.kept.items() if at <= cell}
        checkpoint, names = self.kept[cell], vars(sys.modules["__main__"])
        for name in names.keys() - checkpoint.names.keys():
            del names[name]
        names.update(checkpoint.names)
        for restore in checkpoint.restores:
            restore()
        # IPython holds on to every value that a cell has shown, and to the last traceback.
        shell = sys.modules["IPython"].get_ipython()
        for number in [number for number in names["_oh"] if f"_{number}" not in names]:
            del names["_oh"][number]
        for name in ("_", "__", "___"):
            setattr(shell.displayhook, name, names.get(name, ""))
        sys.last_traceback = None

    def _look_at_unbound(self, before: dict[str, Any], now: dict[str, Any]) -> None:
        known = {id(value) for value in (*now.values(), *now["_oh"].values())}
        level = [v for v in before.values() if id(v) not in known and type(v) not in _PLAIN]
        self.has_held |= bool(level)
        for _ in range(_DEPTH + 1):
            level = [v for v in level if id(v) not in known and not issubclass(type(v), _SHARED)]
            del level[_MOST_LOOKED_AT:]
            known.update(map(id, level))
            self.has_delayed |= any(map(_acts_when_freed, level))
            level = gc.get_referents(*level)


def _acts_when_freed(value: Any) -> bool:
    if issubclass(type(value), io.IOBase):
        return not value.closed
    callbacks = (
        type(ref) is weakref.ref and ref.__callback__ for ref in weakref.getweakrefs(value)
    )
    is_watched = any(isinstance(callback, weakref.finalize) for callback in callbacks)
    return is_watched or hasattr(type(value), "__del__")


def _reachable(names: dict[str, Any]) -> list[object]:
    """The values of these names, and of the names in the project's modules that they come from."""
    spaces = {id(names): names}
    for value in names.values():
        if type(value) is ModuleType:
            space = vars(value)
        elif type(value) is FunctionType:
            space = value.__globals__
        else:
            continue
        if owner(space.get("__file__") or "<none>") == "user":
            spaces[id(space)] = space
    return [value for space in spaces.values() for value in space.values()]


CHECKPOINTS = Checkpoints()
