"""Fingerprints as format 2 takes them. Results of format 1 are still compared by the base class.

Format 2 sees what a value's state does not show, and passes over a library's own bookkeeping.
"""

import sys
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from proofpages.run.kept import code as source
from proofpages.run.kept.fingerprints import Hasher, closure_of

# Attributes that hold an address, or a count of the objects made so far, by their library.
_BOOKKEEPING = {"sklearn": "_stop_words_id", "flax": "_id"}
# A data loader is told these by the machine's cores and GPU.
_OF_THE_MACHINE = ("num_workers", "pin_memory", "prefetch_factor", "persistent_workers")
_SIMPLE = (bool, int, float, str)


class Format2Hasher(Hasher):
    def code_digest(self, code: CodeType) -> str:
        return source.code_digest(code, alone=True)

    def _of_a_library(self, value: Any) -> Any:
        parts = super()._of_a_library(value)
        # It tells a frozen layer from one that is trained.
        if parts and parts[0] == "torch.Tensor" and value.requires_grad:
            return [*parts, "requires_grad"]
        return parts

    def _named(self, value: Any) -> Any:
        named = super()._named(value)
        if not isinstance(value, FunctionType) or "__wrapped__" not in vars(value):
            return named
        options = list(_options_of_wrapper(value, set()))
        return [named, self.encode(options)] if options else named

    def _state(self, value: Any) -> Any:
        keras = sys.modules.get("keras")
        # SciPy's distributions hold NumPy's global generator, which counts only if drawn from.
        if value is np.random.mtrand._rand:
            return None
        if keras and isinstance(value, keras.Layer):
            parts = [_parts_of_layer(keras, layer) for layer in value._flatten_layers()]
            return [super()._state(value), parts]
        if "tqdm" in _libraries_of(value):
            return getattr(value, "iterable", None)
        return super()._state(value)

    def _runs_workers(self, value: Any) -> bool:
        """A name is not enough: `DataParallel` holds a model, and CatBoost's `Pool` the data."""
        takes_work = hasattr(type(value), "map") or "joblib" in _libraries_of(value)
        return takes_work and super()._runs_workers(value)

    def _counted(self, value: Any, state: Any) -> Any:
        if type(value).__module__.startswith("sklearn.neighbors") and isinstance(state, tuple):
            # A search tree counts its queries. Its arrays say all the rest.
            return [part for part in state if type(part) is not int]
        if not isinstance(state, dict):
            return state
        libraries = _libraries_of(value)
        passed = [name for library, name in _BOOKKEEPING.items() if library in libraries]
        passed += [name for name in state if _is_version_of(libraries, str(name))]
        if "torch" in libraries and "num_workers" in state:
            passed += _OF_THE_MACHINE
            self._varies(repr([state.get(name) for name in _OF_THE_MACHINE]))
        return {name: item for name, item in state.items() if name not in passed}


def _libraries_of(value: Any) -> set[str]:
    return {str(kind.__module__).partition(".")[0] for kind in type(value).__mro__}


def _is_version_of(libraries: set[str], name: str) -> bool:
    """True for `_sklearn_version`, and not for an author's own `data_version`."""
    if not name.endswith("_version"):
        return False
    return name.startswith("_") or name.removesuffix("_version") in libraries


def _options_of_wrapper(function: FunctionType, met: set[FunctionType]) -> Iterator[Any]:
    """Yields the numbers that a library's wrapper was made with, such as `argnums` of `grad`."""
    is_ours = function.__globals__.get("__name__", "").startswith("proofpages.")
    if function in met or is_ours or source.is_users(function.__globals__):
        return
    met.add(function)
    for value in closure_of(function):
        if _is_numbers(value):
            yield value
        elif isinstance(value, FunctionType):  # One wrapper may be made of another.
            yield from _options_of_wrapper(value, met)


def _is_numbers(value: Any) -> bool:
    if type(value) is tuple:
        return all(item is None or _is_numbers(item) for item in value)
    return type(value) in (bool, int, float)


def _parts_of_layer(keras: Any, layer: Any) -> dict[str, Any]:
    """Returns its settings that are objects: penalties, constraints, and the author's own."""
    kinds = (keras.Regularizer, keras.constraints.Constraint)
    parts = {}
    for name, value in sorted(vars(layer).items()):
        if name.startswith("_") or isinstance(value, keras.Layer):
            continue
        home = getattr(sys.modules.get(type(value).__module__), "__dict__", {})
        if isinstance(value, kinds) or source.is_users(home):
            parts[name] = value
        elif isinstance(value, keras.Initializer):
            parts[name] = [type(value), value.get_config()]
        elif isinstance(value, dict):
            parts[name] = {key: item for key, item in value.items() if type(item) in _SIMPLE}
    return parts
