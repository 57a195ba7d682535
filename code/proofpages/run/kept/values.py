"""Plain data as JSON and NumPy arrays. No other code runs to read it back.

Text, whole numbers, finite floats, truth values and None stand as they are. Any other value is
a list of its kind's name and its parts. An array is known by its number.
"""

import collections
import dataclasses
import datetime
import decimal
import enum
import fractions
import math
import pathlib
import sys
import types
import zoneinfo
from collections.abc import Callable, Iterable
from functools import reduce
from importlib import import_module
from typing import Any

import numpy as np

from proofpages.run.kept import libraries

_COLLECTIONS = {"list": list, "tuple": tuple, "set": set, "frozenset": frozenset}
_MAPPINGS = {"dict": dict, "OrderedDict": collections.OrderedDict, "Counter": collections.Counter}
_FACTORIES = {kind.__name__: kind for kind in (list, dict, set, int, float, str)}
_CLOCK = ("hour", "minute", "second", "microsecond", "tzinfo")


def _attributes(*names: str) -> Callable[[Any], list[Any]]:
    return lambda value: [getattr(value, name) for name in names]


def _as_text(value: Any) -> list[Any]:
    return [str(value)]


def _moment(*parts: Any) -> datetime.datetime:
    return datetime.datetime(*parts[:-1]).replace(fold=parts[-1])


# For each kind: its type, the parts of a value, and what makes a value of them again.
_SIMPLE: dict[str, tuple[type, Callable[[Any], list[Any]], Callable[..., Any]]] = {
    "complex": (complex, _attributes("real", "imag"), complex),
    "range": (range, _attributes("start", "stop", "step"), range),
    "slice": (slice, _attributes("start", "stop", "step"), slice),
    "bytes": (bytes, lambda value: [np.frombuffer(value, np.uint8)], np.ndarray.tobytes),
    "Decimal": (decimal.Decimal, _as_text, decimal.Decimal),
    "Fraction": (fractions.Fraction, _as_text, fractions.Fraction),
    "Path": (type(pathlib.Path()), lambda path: [path.as_posix()], pathlib.Path),
    "date": (datetime.date, _attributes("year", "month", "day"), datetime.date),
    "time": (datetime.time, _attributes(*_CLOCK), datetime.time),
    "datetime": (datetime.datetime, _attributes("year", "month", "day", *_CLOCK, "fold"), _moment),
    "timedelta": (
        datetime.timedelta,
        _attributes("days", "seconds", "microseconds"),
        datetime.timedelta,
    ),
    "timezone": (datetime.timezone, lambda zone: [zone.utcoffset(None)], datetime.timezone),
    "ZoneInfo": (zoneinfo.ZoneInfo, _attributes("key"), zoneinfo.ZoneInfo),
    "deque": (collections.deque, lambda queue: [list(queue), queue.maxlen], collections.deque),
    "SimpleNamespace": (
        types.SimpleNamespace,
        lambda space: [vars(space)],
        lambda fields: types.SimpleNamespace(**fields),
    ),
    "MaskedArray": (np.ma.MaskedArray, _attributes("data", "mask"), np.ma.MaskedArray),
}
_SIMPLE_NAMES = {kind: name for name, (kind, _, _) in _SIMPLE.items()}
_CONTAINER_NAMES: dict[Any, str] = {kind: name for name, kind in (_COLLECTIONS | _MAPPINGS).items()}


class NotPlain(Exception):
    """`value` is no plain data. `steps` lead to it, from the inside outwards."""

    def __init__(self, value: Any) -> None:
        self.value, self.steps = value, list[str]()


class Encoder:
    def __init__(self) -> None:
        self.arrays: list[np.ndarray] = []

    def encode(self, value: Any) -> Any:
        """Returns the value as JSON. Raises NotPlain if it cannot be had back as it is."""
        kind = type(value)
        if value is None or kind in (bool, str):
            return value
        if kind is int:
            return value if abs(value) < 2**63 else ["int", hex(value)]
        if kind is float:
            return value if math.isfinite(value) else ["float", repr(value)]
        if kind in _SIMPLE_NAMES:
            name = _SIMPLE_NAMES[kind]
            return [name, *map(self.encode, _SIMPLE[name][1](value))]
        if kind in (np.ndarray, np.memmap):
            return self._array(value)
        if isinstance(value, np.generic):
            return ["scalar", self._array(np.asarray(value))]
        return self._container(value) or self._of_a_library(value) or self.instance(value)

    def store(self, array: np.ndarray) -> Any:
        """Returns what stands for an array that holds no objects."""
        self.arrays.append(array)
        return len(self.arrays) - 1

    def instance(self, value: Any) -> Any:
        """Returns a value whose class is the user's, as JSON."""
        kind = type(value)
        home = f"{kind.__module__}:{kind.__qualname__}"
        if isinstance(value, enum.Enum):
            name, parts = "enum", value.value
        elif isinstance(value, tuple) and hasattr(kind, "_make"):
            name, parts = "namedtuple", dict(zip(kind._fields, value, strict=True))
        elif dataclasses.is_dataclass(kind) and not isinstance(value, dict):
            fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(kind)}
            name, parts = "dataclass", fields | getattr(value, "__dict__", {})
        else:
            raise NotPlain(value)
        try:
            is_found = _class_at(home) is kind
        except (AttributeError, ImportError):
            is_found = False
        if not is_found:
            raise NotPlain(value)
        return [name, home, self.encode(parts)]

    def _array(self, array: np.ndarray) -> Any:
        if array.dtype == object:
            return ["objects", list(array.shape), *self._each(enumerate(array.flat))]
        if array.dtype.type.__module__ == "ml_dtypes":  # NumPy's format lacks bfloat16.
            return ["ml_dtypes", array.dtype.name, self.store(array.view(f"u{array.itemsize}"))]
        if array.dtype.hasobject:
            raise NotPlain(array)
        return ["array", self.store(array)]

    def _each(self, items: Iterable[tuple[Any, Any]]) -> list[Any]:
        encoded = []
        for key, item in items:
            try:
                encoded.append(self.encode(item))
            except NotPlain as error:
                error.steps.append(f"[{key!r}]")
                raise
        return encoded

    def _container(self, value: Any) -> Any:
        name = _CONTAINER_NAMES.get(type(value))
        if name in ("set", "frozenset"):
            return [name, *sorted(map(self.encode, value), key=repr)]
        if name in _COLLECTIONS:
            return [name, *self._each(enumerate(value))]
        if name in _MAPPINGS:
            # PyTorch notes the versions of a model's layers on its state_dict.
            extras = [self.encode(vars(value))] if getattr(value, "__dict__", None) else []
            return [name, list(map(self.encode, value)), self._each(value.items()), *extras]
        if type(value) is collections.defaultdict and value.default_factory in _FACTORIES.values():
            return ["defaultdict", value.default_factory.__name__, self.encode(dict(value))]  # type: ignore[union-attr]
        return None

    def _of_a_library(self, value: Any) -> Any:
        name, parts = libraries.taken_apart(value)
        return [name, *map(self.encode, parts)] if name else None


def _class_at(home: str) -> Any:
    module, _, name = home.partition(":")
    return reduce(getattr, name.split("."), sys.modules.get(module) or import_module(module))


def decode(tree: Any, arrays: Callable[[int], np.ndarray]) -> Any:
    """Returns the value that an Encoder was given. `arrays` gives each array by its number."""
    if not isinstance(tree, list):
        return tree

    def each(trees: list[Any]) -> list[Any]:
        return [decode(inner, arrays) for inner in trees]

    name, *parts = tree
    match name:
        case "int":
            return int(parts[0], 16)
        case "float":
            return float(parts[0])
        case "array":
            return arrays(parts[0])
        case "scalar":
            return each(parts)[0][()]
        case "ml_dtypes":
            return arrays(parts[1]).view(getattr(import_module("ml_dtypes"), parts[0]))
        case "objects":
            return np.fromiter(each(parts[1:]), object, len(parts) - 1).reshape(parts[0])
        case "defaultdict":
            return collections.defaultdict(_FACTORIES[parts[0]], *each(parts[1:]))
        case "enum" | "namedtuple" | "dataclass":
            return _instance(name, _class_at(parts[0]), *each(parts[1:]))
    if name in _COLLECTIONS:
        return _COLLECTIONS[name](each(parts))
    if name in _MAPPINGS:
        mapping = _MAPPINGS[name](dict(zip(each(parts[0]), each(parts[1]), strict=True)))
        for extras in each(parts[2:]):
            vars(mapping).update(extras)
        return mapping
    if name in _SIMPLE:
        return _SIMPLE[name][2](*each(parts))
    return libraries.put_together(name, each(parts))


def _instance(name: str, kind: Any, parts: Any) -> Any:
    if name == "enum" and issubclass(kind, enum.Enum):
        return kind(parts)
    if name == "namedtuple" and issubclass(kind, tuple):
        return kind._make(parts[field] for field in kind._fields)
    if not dataclasses.is_dataclass(kind):
        raise TypeError(f"{kind.__name__} is no longer a {name}")
    # Its __post_init__ has had its effect already.
    value: Any = object.__new__(kind)  # type: ignore[arg-type]
    for field, item in parts.items():
        object.__setattr__(value, field, item)
    return value
