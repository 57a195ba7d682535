"""`keep` itself. It loads the rest only when a notebook or a post calls a kept function."""

import inspect
import sys
import threading
from collections.abc import Callable
from functools import partial, wraps
from typing import Any

LIMIT_MB = 25
# The kept function that is being called, if one is.
_calling: list[str] = []


def keep(function: Callable[..., Any] | None = None, *, limit_mb: float = LIMIT_MB) -> Any:
    """Returns the function, now computing each result once and storing it with the post's record.

    A result is computed again when the function's arguments, the globals or files that it read,
    or a function that it ran have changed. It must be plain data of at most `limit_mb` megabytes.
    Outside a post or a notebook, as in a test, the function simply runs.
    """
    if function is None:
        return partial(keep, limit_mb=limit_mb)
    if not callable(function) or isinstance(function, type):
        raise TypeError("write @keep or @keep(limit_mb=100) above a function")

    @wraps(function)
    def kept(*args: Any, **options: Any) -> Any:
        shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
        # The outer call's result covers all that an inner one uses.
        if shell is None or _calling:
            return function(*args, **options)
        from proofpages.run.inputs.probe import PROBE

        with PROBE.aside():  # The tool's own modules are no inputs of the post.
            from proofpages.run.kept.brief import KeepError
            from proofpages.run.kept.calls import kept_result

        is_forked = (
            "multiprocessing" in sys.modules and sys.modules["multiprocessing"].parent_process()
        )
        name = getattr(function, "__name__", type(function).__name__)
        if is_forked or threading.current_thread() is not threading.main_thread():
            raise KeepError(
                f"`{name}` is kept, and was called from a worker\n"
                "Keep the function that starts the workers instead."
            )
        signature = inspect.signature(function)
        try:
            arguments = signature.bind(*args, **options)
        except TypeError as error:
            raise TypeError(f"{name}(): {error}") from None
        arguments.apply_defaults()
        _calling.append(name)
        try:
            return kept_result(name, function, arguments, limit_mb, shell)
        finally:
            _calling.clear()

    return kept
