"""What to tell an author whose function returns or changes something that cannot be kept."""

from collections.abc import Mapping
from typing import Any

PLAIN = (
    "Return plain data: numbers, text, containers, dataclasses defined outside the function, "
    "arrays, tensors or DataFrames."
)
# What to return in place of an object that has this attribute. The first that fits is given.
_TO_RETURN = {
    "get_weights": "Return model.get_weights(), and give them to a new model with set_weights().",
    "state_dict": "Return its state_dict(), and give that to a new one with load_state_dict().",
    "history": "Return its .history, which is a dict.",
    "savefig": "Return the numbers, and draw them outside the function. Or only show the figure.",
    "__next__": "Return a list of its items.",
    "cv_results_": "Return its .cv_results_, .best_params_ or predictions.",
    "get_params": "Return its predictions, its scores, or fitted arrays such as .coef_.",
    "to_pure_dict": "Return its to_pure_dict().",
}
# What to do in place of changing an object that has this attribute.
_TO_DO = {
    "get_weights": (
        "Build and compile the model inside the function, and return model.get_weights() and "
        "history.history."
    ),
    "state_dict": (
        "Make the model and its optimizer inside the function, and return model.state_dict(). "
        "If the function only calls eval(), call that before it too."
    ),
    "get_params": (
        "Fit sklearn.base.clone() of it inside the function, and return the predictions or scores."
    ),
    "on_epoch_end": "Make the callback inside the function.",
}
_MOST_NAMED = 4


def kind_of(value: Any) -> str:
    """Returns the value's type as a message gives it."""
    kind = type(value)
    if kind.__module__ in ("builtins", "__main__"):
        return f"an object of type `{kind.__name__}`"
    return f"an object of type `{kind.__module__}.{kind.__name__}`"


def to_return(value: Any) -> str:
    """Returns what a function should return in place of this value."""
    for name, remedy in _TO_RETURN.items():
        if hasattr(type(value), name) or name in getattr(value, "__dict__", ()):
            return remedy
    if isinstance(value, Mapping):
        return "Return dict() of it."
    if isinstance(value, tuple | list):
        return "Return tuple() of it, or the parts that the post needs."
    if callable(value):
        return "Return only data, such as a model's parameters, and make the rest outside."
    attributes = getattr(value, "__dict__", {})
    data = [name for name, item in attributes.items() if name[0] != "_" and _is_data(item)]
    if data:
        names = ", ".join(f".{name}" for name in data[:_MOST_NAMED])
        return f"Return the numbers and arrays that the post needs of it, such as {names}."
    return PLAIN


def _is_data(value: Any) -> bool:
    return isinstance(value, list | dict | float) or hasattr(type(value), "shape")


def to_do(changed: Any) -> str:
    """Returns what a function should do in place of changing this value."""
    for name, remedy in _TO_DO.items():
        if hasattr(type(changed), name):
            return remedy
    return "Make it inside the function, or copy it there, and return what the post needs of it."
