"""The random generators that a kept call draws from."""

import random
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from typing import Any

import numpy as np

from proofpages.disk import digest
from proofpages.run.kernels.generators import KERAS_SEED, KERAS_STATE, SHARED

# The state of a generator that is as a post finds it, whether or not its library is imported yet.
_UNTOUCHED = "untouched"


def own_state(value: Any) -> Any:
    """Returns the state of a generator that the post made, or None for any other value."""
    torch = sys.modules.get("torch")
    if isinstance(value, np.random.Generator):
        return value.bit_generator.state
    if isinstance(value, np.random.RandomState):
        return value.get_state()
    if type(value) is random.Random:
        return value.getstate()
    return value.get_state() if torch and isinstance(value, torch.Generator) else None


def _state(name: str) -> str:
    return digest(repr(SHARED[name].state(sys.modules[name])))


@cache
def _first_state(name: str) -> str:
    restores = SHARED[name].note(sys.modules[name])
    SHARED[name].start(sys.modules[name])
    state = _state(name)
    for restore in restores:
        restore()
    return state


def stands_at(name: str, state: str) -> bool:
    """Returns whether a library's generator has the state that a call once drew from."""
    if name not in sys.modules:
        return state == _UNTOUCHED
    return _state(name) == (_first_state(name) if state == _UNTOUCHED else state)


def library_of(name: str) -> str:
    """Returns a generator's name as a message gives it."""
    return "keras.random" if name == KERAS_STATE else name


@contextmanager
def watch_draws(drawn: dict[str, str], *, seeded_on_import: bool) -> Iterator[None]:
    """Fills `drawn` with the first state of each generator that is drawn from before any seed."""
    before = {name: _state(name) for name in SHARED if name in sys.modules}
    decided: set[str] = set()

    def look(name: str) -> None:
        if name not in decided and _state(name) != before[name]:
            drawn[name] = before[name]
        decided.add(name)

    with ExitStack() as undo:
        for name in before:
            _watch_seeding(undo, name, partial(look, name))
        yield
    for name in before:
        look(name)
    for name, state in drawn.items():
        if state == _first_state(name):
            drawn[name] = _UNTOUCHED
    for name in SHARED:
        is_new = name in sys.modules and name not in before
        if is_new and seeded_on_import and not stands_at(name, _UNTOUCHED):
            drawn[name] = _UNTOUCHED


def _watch_seeding(undo: ExitStack, library: str, before: Callable[[], None]) -> None:
    home = sys.modules[library]
    if library == "tensorflow":
        home = home.random
    names = {"torch": "manual_seed", "tensorflow": "set_seed", KERAS_STATE: "set_global_attribute"}
    name = names.get(library, "seed")
    original = getattr(home, name)

    def seed(*args: Any, **options: Any) -> Any:
        # Keras sets its seed as one of many attributes.
        if library != KERAS_STATE or KERAS_SEED in args[:1]:
            before()
        return original(*args, **options)

    setattr(home, name, seed)
    undo.callback(setattr, home, name, original)
