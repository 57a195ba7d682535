"""Runs inside a kernel, and notes the settings of the whole process, to put them back later."""

import os
import sys
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from proofpages.run.kernels.generators import Restore


class _Precision(NamedTuple):
    """A library's choice of floats, as text. Each function takes the library."""

    library: str
    default: str
    read: Callable[[Any], str]
    write: Callable[[Any, str], object]


def _keras_precision(keras: Any) -> str:
    return f"{keras.config.floatx()} {keras.config.dtype_policy().name}"


def _set_keras_precision(keras: Any, precision: str) -> None:
    floats, policy = precision.split()
    keras.config.set_floatx(floats)
    keras.config.set_dtype_policy(policy)


_PRECISIONS = (
    _Precision(
        "torch",
        "float32",
        lambda torch: str(torch.get_default_dtype()).removeprefix("torch."),
        lambda torch, name: torch.set_default_dtype(getattr(torch, name)),
    ),
    _Precision("keras", "float32 float32", _keras_precision, _set_keras_precision),
    _Precision(
        "jax",
        "float32",
        lambda jax: "float64" if jax.config.jax_enable_x64 else "float32",
        lambda jax, name: jax.config.update("jax_enable_x64", name == "float64"),
    ),
)


def chosen_precisions() -> dict[str, str]:
    """Returns the precision of each library that does not have its default one."""
    chosen = {}
    for library, default, read, _ in _PRECISIONS:
        if library in sys.modules and read(sys.modules[library]) != default:
            chosen[library] = read(sys.modules[library])
    return chosen


def settings() -> list[Restore]:
    """Returns calls that put back the folder, the libraries' precision, and Matplotlib's style."""
    matplotlib = sys.modules.get("matplotlib")
    style = _style(matplotlib.rcParams) if matplotlib else None
    return [
        partial(os.chdir, os.getcwd()),
        partial(_restore_precisions, chosen_precisions()),
        partial(_restore_style, style),
    ]


def _restore_precisions(chosen: dict[str, str]) -> None:
    for library, default, read, write in _PRECISIONS:
        wanted = chosen.get(library, default)
        if library in sys.modules and read(sys.modules[library]) != wanted:
            write(sys.modules[library], wanted)


def _style(parameters: Any) -> dict[str, Any]:
    # As a plain dict, since its own methods would choose a backend.
    style = dict(dict.items(parameters))
    del style["backend"], style["interactive"]
    return style


def _restore_style(style: dict[str, Any] | None) -> None:
    """With no style, Matplotlib has been imported since."""
    if matplotlib := sys.modules.get("matplotlib"):
        dict.update(matplotlib.rcParams, style or _style(matplotlib.rcParamsOrig))
