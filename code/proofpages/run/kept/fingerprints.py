"""A digest of any value that a kept function is given or reads.

Objects are taken apart as pickle would do it, but only to be hashed. Functions, classes and
modules of the user's count by name here. reach.py follows them.
"""

import hashlib
import io
import json
import math
import re
import sys
import threading
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

import numpy as np

from proofpages.disk import digest
from proofpages.run.kept.code import code_digest, is_users
from proofpages.run.kept.generators import own_state
from proofpages.run.kept.remedies import kind_of
from proofpages.run.kept.values import Encoder

_DEVICE = re.compile(r"(cpu|cuda|mps|xpu|gpu)(:\d+)?")
# What holds no data: only its type counts.
_STATELESS = (type(threading.Lock()), type(threading.RLock()))
_WORKERS = ("Executor", "Pool", "Parallel")
_MOST_SKETCHES, _BLOCK, _ROWS = 256, 1024, 1024


@dataclass
class Fingerprint:
    exact: str
    # Leaves out what differs between machines: the floats' digits, and the names of devices.
    rough: str
    floats: list[np.ndarray] = field(default_factory=list)
    # The type of something in it that cannot be hashed.
    unknown: str = ""

    def stored(self) -> Any:
        """Returns what a kept result holds of it."""
        if self.rough == self.exact:
            return self.exact
        return [self.exact, self.rough, *map(_sketch, self.floats)]

    def matches(self, stored: Any, *, elsewhere: bool = False) -> bool:
        """Whether the value is the same. On another machine, it may be rounded otherwise."""
        if exact_digest(stored) == self.exact:
            return True
        if not elsewhere or isinstance(stored, str) or stored[1] != self.rough:
            return False
        return all(map(_is_near, self.floats, stored[2:]))


def exact_digest(stored: Any) -> str:
    """Returns the exact digest in a fingerprint as it is stored."""
    return stored if isinstance(stored, str) else stored[0]


@cache
def _directions() -> np.ndarray:
    return np.random.RandomState(0).standard_normal((_BLOCK, 3))


def _sketch(array: np.ndarray) -> list[float]:
    """The array's size as a vector, and its shadows on three fixed random directions.

    The shadows of two arrays differ by about their distance, wherever in them it lies.
    """
    if array.size == 1 and np.isfinite(array):
        return [abs(float(array.item())), float(array.item())]
    weights, flat, sketch = np.random.RandomState(1), array.reshape(-1), np.zeros(4)
    for start in range(0, flat.size, _BLOCK * _ROWS):
        part = np.nan_to_num(flat[start : start + _BLOCK * _ROWS].astype(float), False, 0, 0, 0)
        rows = np.pad(part, (0, -part.size % _BLOCK)).reshape(-1, _BLOCK)
        with np.errstate(all="ignore"):
            sketch[0] = math.hypot(sketch[0], np.linalg.norm(part))
            sketch[1:] += (rows @ _directions() * weights.standard_normal((len(rows), 3))).sum(0)
    return np.nan_to_num(sketch).tolist()


def _is_near(array: np.ndarray, sketch: Any) -> bool:
    # About 1e-11 for doubles, and 1e-5 for single precision.
    allowed = sketch[0] * float(np.finfo(array.dtype).eps) ** 0.7
    return bool(np.abs(np.subtract(_sketch(array), sketch)).max() <= allowed)


class Hasher(Encoder):
    """Takes one fingerprint, and gathers what it met on the way."""

    def __init__(self, roots: Sequence[str], secrets: Collection[str]) -> None:
        super().__init__()
        self.roots, self.secrets = roots, secrets
        self.digits = hashlib.sha256()
        self.is_portable, self.unknown = True, ""
        # Each object by its id, with its number. It is held here, or its id could be used again.
        self.met: dict[int, tuple[int, Any]] = {}
        # Functions, classes and modules, each with whether it may run where no trace can see.
        self.code: list[tuple[Any, bool]] = []
        self.generators: list[Any] = []
        self.caches: list[Any] = []
        self.texts: set[str] = set()
        self.has_workers = self.is_wrapped = False

    def fingerprint(self, value: Any) -> Fingerprint:
        try:
            tree = self.encode(value)
        except Exception:  # Any library's own code may have run, and failed.
            tree, self.unknown = None, kind_of(value)
        rough = digest(json.dumps(tree))
        exact = rough if self.is_portable else digest(rough + self.digits.hexdigest())
        return Fingerprint(exact, rough, self.arrays, self.unknown)

    def code_digest(self, code: CodeType) -> str:
        """Returns the digest of a function's code."""
        return code_digest(code)

    def encode(self, value: Any) -> Any:
        if type(value) is float and math.isfinite(value) and len(self.arrays) < _MOST_SKETCHES:
            return ["float", self.store(np.array(value))]
        if type(value) is str:
            return self._text(value)
        return super().encode(value)

    def store(self, array: np.ndarray) -> Any:
        flat = np.ascontiguousarray(array).reshape(-1)
        content = hashlib.sha256(flat.view(np.uint8).data).hexdigest()
        if array.dtype.kind == "f" and len(self.arrays) < _MOST_SKETCHES:
            self.arrays.append(array)
            self._varies(content)
            content = digest(np.flatnonzero(~np.isfinite(array)).tobytes())
        return [str(array.dtype), array.shape, content]

    def _varies(self, text: str) -> None:
        self.is_portable = False
        self.digits.update(text.encode())

    def _text(self, text: str) -> str:
        if len(text) > 1024:
            return text
        if _DEVICE.fullmatch(text):
            self._varies(text)
            return "a device"
        if text in self.secrets:
            return "a secret"
        if "/" in text or "." in text:
            self.texts.add(text)
        for root in self.roots:
            text = text.replace(root, "<root>")
        return text.replace(_home(), "~/")

    def instance(self, value: Any) -> Any:
        if id(value) in self.met:
            return ["again", self.met[id(value)][0]]
        self.met[id(value)] = len(self.met), value
        if isinstance(value, FunctionType | type | ModuleType):
            return self._named(value)
        return [self.encode(type(value)), self.encode(self._state(value))]

    def _named(self, value: Any) -> Any:
        if isinstance(value, ModuleType):
            if is_users(vars(value)):
                self.code.append((value, self.is_wrapped))
            return value.__name__
        if isinstance(value, FunctionType):
            namespace = value.__globals__
        else:
            namespace = getattr(sys.modules.get(value.__module__), "__dict__", {})
        if is_users(namespace):
            self.code.append((value, self.is_wrapped))
        elif isinstance(value, FunctionType) and "__wrapped__" in vars(value):
            return self._wrapped(vars(value)["__wrapped__"])
        elif isinstance(value, FunctionType) and value.__closure__:
            return [value.__qualname__, self._wrapped(closure_of(value))]
        # A library may move a class between its own modules.
        return [str(value.__module__).partition(".")[0], value.__qualname__]

    def _wrapped(self, inner: Any) -> Any:
        """A compiled or cached function gives its result without running again."""
        was_wrapped, self.is_wrapped = self.is_wrapped, True
        try:
            return self.encode(inner)
        finally:
            self.is_wrapped = was_wrapped

    def _state(self, value: Any) -> Any:
        kind, keras = type(value), sys.modules.get("keras")
        generator = own_state(value)
        if generator is not None:
            self.generators.append(value)
            return generator
        if isinstance(value, MethodType):
            return [value.__func__, value.__self__]
        if kind is MappingProxyType:
            return dict(value)
        if keras and isinstance(value, keras.Variable):
            return value.numpy()
        if keras and isinstance(value, keras.Layer):
            return _keras_state(value)
        if callable(value) and "__wrapped__" in getattr(value, "__dict__", ()):
            self.caches += [value] if hasattr(value, "cache_clear") else []
            return self._wrapped(value.__wrapped__)
        if self._runs_workers(value):
            self.has_workers = True
            return None
        if isinstance(value, _STATELESS) or _is_for_printing(value):
            return None
        return self._reduced(value)

    def _runs_workers(self, value: Any) -> bool:
        kind = type(value)
        return kind.__name__.endswith(_WORKERS) and not is_users(vars(sys.modules[kind.__module__]))

    def _reduced(self, value: Any) -> Any:
        try:
            # A figure is drawn on, which is a change that no result can bring about.
            if type(value).__module__.startswith(("matplotlib.axes", "matplotlib.figure")):
                raise TypeError
            reducer = sys.modules["copyreg"].dispatch_table.get(type(value))
            parts = reducer(value) if reducer else value.__reduce_ex__(4)
        except Exception:
            self.unknown = kind_of(value)
            return None
        if isinstance(parts, str):
            return parts
        _, arguments, state, items, pairs = [*parts, None, None, None][:5]
        return [arguments, self._counted(value, state), list(items or ()), list(pairs or ())]

    def _counted(self, value: Any, state: Any) -> Any:
        """Returns the part of an object's state that counts."""
        if isinstance(state, dict):
            return {k: v for k, v in state.items() if not str(k).endswith("_version")}
        return state


@cache
def _home() -> str:
    return f"{Path.home()}/".replace("//", "\0")


def _is_for_printing(value: Any) -> bool:
    if isinstance(value, io.IOBase):
        return value in (sys.stdout, sys.stderr)
    return type(value).__module__.startswith(("tqdm", "rich.console", "IPython"))


def closure_of(function: FunctionType) -> list[Any]:
    """Returns the values of the variables that a function takes from the one around it."""
    values = []
    for cell in function.__closure__ or ():
        try:
            values.append(cell.cell_contents)
        except ValueError:
            values.append(None)
    return values


def _keras_state(model: Any) -> Any:
    """Its layers' classes, settings and weights. Their names depend on what was built before."""
    layers = []
    for layer in model._flatten_layers():
        public = {k: v for k, v in vars(layer).items() if k[0] != "_" and k not in _KERAS_OWN}
        # Keras wraps lists in trackers, which hold memory addresses.
        settings = {k: _renamed(v, {}) for k, v in sorted(public.items()) if _is_setting(v)}
        layers.append([type(layer), settings, layer.trainable, layer.dtype_policy.name])
    steps = getattr(model, "operations", [])
    names = {step.name: at for at, step in enumerate(steps)}
    wiring = _renamed(model.get_config(), names) if steps else None
    compiled = model.get_compile_config() if getattr(model, "compiled", False) else None
    return [
        layers,
        wiring,
        _renamed(compiled, {}),
        [variable.numpy() for variable in model.weights],
    ]


# Keras sets these as a model is first used.
_KERAS_OWN = ("name", "built", "history", "stop_training", "stop_evaluating", "stop_predicting")


def _is_setting(value: Any) -> bool:
    if isinstance(value, tuple | list):
        return all(map(_is_setting, value))
    if isinstance(value, FunctionType):
        return is_users(value.__globals__) or value.__module__.endswith("activations")
    return isinstance(value, str | int | float | np.ndarray)


def _renamed(config: Any, names: dict[str, int]) -> Any:
    if isinstance(config, dict):
        passed = ("name", "shared_object_id", "module", "code")
        return {k: _renamed(v, names) for k, v in config.items() if k not in passed}
    if isinstance(config, list | tuple):
        return [_renamed(item, names) for item in config]
    return names.get(config, config) if isinstance(config, str) else config
