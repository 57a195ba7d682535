"""What every reader needs in order to hand inputs to a model, and to say why it could not."""

import inspect
from collections.abc import Callable
from typing import Any

from proofpages.networks.trace import Tensor


class ShapeError(ValueError):
    """The input shape is missing, or the model does not take it."""


def missing_shape(name: str, example: str) -> ShapeError:
    return ShapeError(
        f"{name} does not know the size of its input. Pass input_shape without the batch axis, "
        f"such as input_shape={example}; for several inputs, a list or dict of shapes."
    )


def wrong_shape(name: str, shapes: object, reason: object, order: str) -> ShapeError:
    return ShapeError(
        f"{name} does not run on input_shape={shapes}: {str(reason).strip().rstrip('.')}.\n"
        f"Pass the shape of one example, without the batch axis, {order}."
    )


def arguments_for(
    function: Callable[..., Any], inputs: Any
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """Several inputs are several arguments if `function` names them, and else one list or dict."""
    parameters = inspect.signature(function).parameters
    names = [name for name in parameters if name not in ("training", "mask", "kwargs")]
    if isinstance(inputs, dict) and set(inputs) <= set(parameters):
        return (), inputs
    if isinstance(inputs, list) and (len(inputs) <= len(names) or names == ["args"]):
        return tuple(inputs), {}
    return (inputs,), {}


def input_names(inputs: Any) -> list[str]:
    if isinstance(inputs, dict):
        return [str(name) for name in inputs]
    count = len(inputs) if isinstance(inputs, list) else 1
    return ["input"] if count == 1 else [f"input {number + 1}" for number in range(count)]


def mapped(function: Callable[[Any], Any], value: Any) -> Any:
    """Apply `function` to the items of nested lists, tuples and dicts, keeping their order."""
    if isinstance(value, dict):
        return {key: mapped(function, item) for key, item in value.items()}
    if isinstance(value, tuple) and hasattr(value, "_make"):
        return value._make(mapped(function, item) for item in value)
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(
            mapped(function, item) for item in value
        )
    return function(value)


def flat(value: Any, kind: type = Tensor) -> list[Any]:
    found: list[Any] = []
    mapped(lambda item: found.append(item) if isinstance(item, kind) else None, value)
    return found
