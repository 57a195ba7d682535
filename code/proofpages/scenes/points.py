"""A scatter of labelled points."""

import colorsys
import contextlib
import json
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from proofpages.scenes.scene import Array, Scene, check_count, numbers, read_file

MAX_POINTS = 50_000
MAX_LABELS = 200
# Principal components take time in proportion to the count of numbers, times the shorter side.
MAX_NUMBERS = 25_000_000

# The first six are Okabe and Ito's colours, which colour-blind readers can tell apart.
_PALETTE = ["0072b2", "e69f00", "009e73", "cc79a7", "56b4e9", "d55e00", "8e6bd8", "8c8c8c"]


def projector(
    points: ArrayLike | os.PathLike[str],
    labels: Iterable[Any] | None = None,
    *,
    names: Iterable[Any] | None = None,
    axes: Sequence[str] | None = None,
    alt: str | None = None,
) -> Scene:
    """A 3D scatter of `points`: one row each, or the path of a Project Pages JSON file.

    More than three columns are reduced to their first three principal components. `labels` gives
    each point's group, `names` what the pointer shows over it, and `alt` describes the picture.
    """
    if isinstance(points, str | os.PathLike):
        points, clusters = _read_points(Path(points))
        labels = clusters if labels is None else labels
    table = numbers(points, "points")
    if table.ndim != 2 or table.shape[1] < 3 or not len(table):
        raise ValueError(
            f"points has shape {table.shape}. Give one row for each point, "
            "with three or more columns."
        )
    check_count(len(table), MAX_POINTS, "points", "Show a sample of them.")
    check_count(table.size, MAX_NUMBERS, "numbers", "Show a sample of the points.")
    if axes is not None and len(axes) != 3:
        raise ValueError(f"axes must be three names, not {axes!r}.")
    summary = f"3D scatter of {len(table):,} points"
    if table.shape[1] > 3:
        summary += f", reduced from {table.shape[1]:,} dimensions by PCA"
        table, shares = _principal_components(table)
        axes = axes or tuple(f"PC{n} {share:.1%}" for n, share in enumerate(shares, 1))
    distinct, groups = _group(_one_each(labels, len(table), "labels"))
    return Scene(
        summary,
        alt,
        table,
        _colors(len(distinct) or 1),
        "label" if distinct else "all",
        axes=tuple(map(str, axes or "xyz")),
        labels=distinct,
        groups=groups,
        names=tuple(map(str, _one_each(names, len(table), "names"))),
    )


def _read_points(path: Path) -> tuple[list[list[Any]], list[Any] | None]:
    content = read_file(path)
    try:
        rows = json.loads(content)["points"]
        points = [[row[axis] for axis in "xyz"] for row in rows]
        clusters = [row.get("cid", "none") for row in rows]
    except (ValueError, LookupError, TypeError) as error:
        raise ValueError(
            f"{path} does not hold points ({type(error).__name__}: {error}). It must be JSON like "
            '{"points": [{"x": 0, "y": 0, "z": 0, "cid": 1}]}.'
        ) from None
    return points, clusters if any("cid" in row for row in rows) else None


def _one_each(values: Any, count: int, name: str) -> list[Any]:
    if values is None:
        return []
    array = np.asarray(values if hasattr(values, "__array__") else list(values), dtype=object)
    if array.shape not in ((count,), (count, 1)):
        raise ValueError(f"{name} has shape {array.shape}. Give one for each of {count:,} points.")
    return array.ravel().tolist()


def _group(labels: list[Any]) -> tuple[tuple[str, ...], Array]:
    """The distinct labels, and the index of each point's among them."""
    texts = [str(label) for label in labels]
    distinct = sorted(set(texts))
    check_count(len(distinct), MAX_LABELS, "labels", "Use `names` for text that is not a group.")
    with contextlib.suppress(ValueError):
        distinct = sorted(distinct, key=float)
    index = {label: number for number, label in enumerate(distinct)}
    return tuple(distinct), np.array([index[text] for text in texts], int)


def _colors(count: int) -> Array:
    fixed = [[part / 255 for part in bytes.fromhex(color)] for color in _PALETTE]
    # Steps of the golden ratio keep neighbouring hues apart.
    more = [list(colorsys.hls_to_rgb((0.2 + 0.618 * n) % 1, 0.5, 0.6)) for n in range(count)]
    return np.array([*fixed, *more][:count])


def _principal_components(table: Array) -> tuple[Array, Array]:
    """The points on their three widest directions, and each direction's share of the variance."""
    centred = table - table.mean(0)
    _, spreads, directions = np.linalg.svd(centred, full_matrices=False)
    scores = np.zeros((len(table), 3))
    scores[:, : len(directions)] = centred @ directions[:3].T
    # A direction's sign depends on the processor. Let the first point that is far out along it
    # decide; the very farthest would be a tie in symmetric data.
    for column in scores.T:
        column *= np.sign(column[np.argmax(np.abs(column) >= 0.61 * np.abs(column).max())])
    return scores, (scores**2).sum(0) / ((spreads**2).sum() or 1)
