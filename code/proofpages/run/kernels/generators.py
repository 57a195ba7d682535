"""Runs inside a kernel, and notes where its random generators stand, to put them back later."""

import random
import sys
from collections.abc import Callable, Iterable
from copy import copy
from functools import partial
from typing import Any, NamedTuple

Restore = Callable[[], object]
KERAS_STATE = "keras.src.backend.common.global_state"
KERAS_SEED, _KERAS_GENERATOR = "global_random_seed", "global_seed_generator"
# Keras numbers the names of its layers too, and a summary shows them.
_KERAS_NAMES = "object_name_uids"


def _python(generator: Any) -> list[Restore]:
    return [partial(generator.setstate, generator.getstate())]


def _stateful(generator: Any) -> list[Restore]:
    return [partial(generator.set_state, generator.get_state())]


def _numpy(generator: Any) -> list[Restore]:
    bits = generator.bit_generator
    return [partial(setattr, bits, "state", bits.state)]


def _variable(generator: Any) -> list[Restore]:
    return [partial(generator.state.assign, generator.state.numpy().copy())]


def _numpy_state(module: Any) -> Any:
    name, keys, *rest = module.get_state()
    return (name, keys.tolist(), *rest)


def _torch(torch: Any) -> list[Restore]:
    restores = _stateful(torch.default_generator)
    if torch.cuda.is_initialized():
        restores.append(partial(torch.cuda.set_rng_state_all, torch.cuda.get_rng_state_all()))
    else:  # A GPU's generator will start from the last seed that it was given.
        restores.append(partial(torch.cuda.manual_seed_all, torch.initial_seed()))
    return restores


def _eager_context() -> Any:
    return sys.modules["tensorflow.python.eager.context"].context()


def _tensorflow_state(_: Any) -> Any:
    """Once it has a seed, TensorFlow draws each operation's own from a generator of Python's."""
    context = _eager_context()
    if context._seed is None:
        return None, None
    return context._seed, context._rng.getstate()


def _tensorflow(tf: Any) -> list[Restore]:
    seed, state = _tensorflow_state(tf)
    restores: list[Restore] = [partial(tf.random.set_seed, seed)]
    if state:
        restores.append(lambda: _eager_context()._rng.setstate(state))
    return restores


def _keras_state(keras: Any) -> Any:
    generator = keras.get_global_attribute(_KERAS_GENERATOR)
    return generator and generator.state.numpy().tolist()


def _keras(keras: Any) -> list[Restore]:
    seed = keras.get_global_attribute(KERAS_SEED)
    generator = keras.get_global_attribute(_KERAS_GENERATOR)
    names = copy(keras.get_global_attribute(_KERAS_NAMES))
    restore = partial(_set_keras, keras, seed, generator, names)
    return [restore, *_variable(generator)] if generator else [restore]


def _set_keras(keras: Any, seed: Any = None, generator: Any = None, names: Any = None) -> None:
    keras.set_global_attribute(KERAS_SEED, seed)
    keras.set_global_attribute(_KERAS_GENERATOR, generator)
    keras.set_global_attribute(_KERAS_NAMES, copy(names))


class Shared(NamedTuple):
    """A library's global generator. Each function takes the library's module."""

    # Returns its state as plain data.
    state: Callable[[Any], Any]
    # Returns the calls that put it back as it is now.
    note: Callable[[Any], list[Restore]]
    # Makes it as a post finds it.
    start: Callable[[Any], object]


SHARED = {
    "random": Shared(lambda module: module.getstate(), _python, lambda module: module.seed(0)),
    "numpy.random": Shared(_numpy_state, _stateful, lambda module: module.seed(0)),
    "torch": Shared(
        lambda torch: torch.get_rng_state().tolist(), _torch, lambda torch: torch.manual_seed(0)
    ),
    "tensorflow": Shared(_tensorflow_state, _tensorflow, lambda tf: tf.random.set_seed(0)),
    KERAS_STATE: Shared(_keras_state, _keras, _set_keras),
}
# The module and class of each kind of generator that a name can hold.
_KINDS = (
    ("random", "Random", _python),
    ("numpy.random", "RandomState", _stateful),
    ("numpy.random", "Generator", _numpy),
    ("torch", "Generator", _stateful),
    ("keras.src.random.seed_generator", "SeedGenerator", _variable),
    ("tensorflow.python.ops.stateful_random_ops", "Generator", _variable),
)


def positions(values: Iterable[object], *, seeded_on_import: bool = True) -> list[Restore]:
    """Returns calls that put back the libraries' own generators, and those among `values`."""
    restores: list[Restore] = []
    for name, shared in SHARED.items():
        if name in sys.modules:
            restores += shared.note(sys.modules[name])
        elif seeded_on_import:
            restores.append(partial(_as_if_just_imported, name))
    loaded = [(getattr(sys.modules.get(module), name, None), note) for module, name, note in _KINDS]
    notes = {kind: note for kind, note in loaded if kind}
    kinds = tuple(notes)
    for value in values:
        # By its type alone, since `isinstance` would wake a lazy proxy.
        if issubclass(type(value), kinds) and type(value) is not random.SystemRandom:
            kind = next(kind for kind in kinds if issubclass(type(value), kind))
            restores += notes[kind](value)
    return restores


def _as_if_just_imported(name: str) -> None:
    if name in sys.modules:
        SHARED[name].start(sys.modules[name])
