"""The markup of a 3D view, which static/scenes.js brings to life."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from proofpages.displays import Display
from proofpages.scenes import still

MAX_FILE_BYTES = 64_000_000

Array = NDArray[Any]


@dataclass(frozen=True, eq=False, repr=False)
class Scene(Display):
    """Dots, or triangles where there are `faces`. The third axis points up."""

    needs = "scenes"

    summary: str
    alt: str | None
    vertices: Array
    # Red, green and blue from 0 to 1: one row for all, or a row for each vertex, face or label.
    colors: Array
    colored_by: str
    axes: tuple[str, ...] = ("x", "y", "z")
    faces: Array = field(default_factory=lambda: np.empty((0, 3), int))
    labels: tuple[str, ...] = ()
    # Each vertex's index into `labels`.
    groups: Array = field(default_factory=lambda: np.empty(0, int))
    names: tuple[str, ...] = ()
    # The values at the two ends of the colour ramp.
    scale: tuple[float, float] | None = None

    def to_html(self) -> str:
        data = {
            "axes": json.dumps(self.axes, ensure_ascii=False),
            "radius": f"{self._fitted[1]:.3e}",
            "view": f"{still.TURN} {still.TILT}",
            "colored-by": self.colored_by,
            "colors": _rows(self.colors, 2),
            # Small triangles need the extra digit, or their shading is speckled.
            "vertices": _rows(self._fitted[0], 4 if len(self.faces) else 3),
            "faces": _rows(self.faces, 0),
            "groups": _rows(self.groups.reshape(-1, 1), 0),
            "names": json.dumps(self.names, ensure_ascii=False, indent=0) if self.names else "",
        }
        attributes = "\n".join(f'data-{key}="{escape(text)}"' for key, text in data.items() if text)
        colors = self.colors[self.groups] if self.colored_by == "label" else self.colors
        picture = still.draw(self._fitted[0], self.faces, colors, self.colored_by == "face")
        lines = [
            f"<pp-scene {attributes}>",
            f'<img data-pp-derived src="{picture}" alt="{escape(self.alt or self.summary)}"'
            f' width="{still.WIDTH}" height="{still.HEIGHT}">',
            *self._legend(),
            "</pp-scene>",
        ]
        return "\n".join(lines)

    def __repr__(self) -> str:
        counts = zip(self.labels, np.bincount(self.groups), strict=True)
        return "\n".join([self.summary, *(f"{label}: {count:,}" for label, count in counts)])

    @cached_property
    def _fitted(self) -> tuple[Array, float]:
        """The vertices, moved and scaled to fill the unit ball, and their radius before that."""
        centred = self.vertices - (self.vertices.min(0) + self.vertices.max(0)) / 2
        radius = float(np.linalg.norm(centred, axis=1).max())
        return centred / (radius or 1), radius

    def _legend(self) -> list[str]:
        if self.scale:
            ramp = ", ".join(map(_css, RAMP))
            low, high = (f"{value + 0.0:.3g}" for value in self.scale)
            bar = f'<span style="background: linear-gradient(90deg, {ramp})"></span>'
            return [f'<p class="pp-scene-scale">{low} {bar} {high}</p>']
        if not self.labels:
            return []
        items = (
            f'<li><span style="background: {_css(color)}"></span>{escape(label)}</li>'
            for label, color in zip(self.labels, self.colors, strict=True)
        )
        return ['<ul class="pp-scene-legend">', *items, "</ul>"]


# From blue to yellow, rising in lightness, with neither end lost on a white or a dark page.
RAMP = np.array([[0.33, 0.27, 0.72], [0.15, 0.55, 0.72], [0.3, 0.75, 0.5], [0.96, 0.82, 0.2]])


def numbers(values: ArrayLike, name: str) -> Array:
    """Lists, arrays, data frames or tensors, as finite floats."""
    if hasattr(values, "detach"):
        values = values.detach().cpu().double().numpy()
    try:
        array = np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be numbers, in rows of one length: {error}") from None
    if not np.isfinite(array).all():
        row = np.argwhere(~np.isfinite(np.atleast_1d(array)))[0][0]
        raise ValueError(f"row {row} of {name} is NaN or infinite. Leave such rows out.")
    return array


def check_count(count: int, limit: int, noun: str, remedy: str) -> None:
    if count > limit:
        raise ValueError(f"{count:,} {noun} are too many; the limit is {limit:,}. {remedy}")


def read_file(path: Path) -> bytes:
    check_count(path.stat().st_size, MAX_FILE_BYTES, f"bytes in {path}", "Export less detail.")
    return path.read_bytes().removeprefix(b"\xef\xbb\xbf")


def _rows(array: Array, decimals: int) -> str:
    # Adding zero turns -0.0 into 0.0.
    rows = (array.round(decimals) + 0.0).tolist()
    line = "\n" + " ".join([f"%.{decimals}f"] * array.shape[1])
    return "".join(line % tuple(row) for row in rows)


def _css(color: Array) -> str:
    return "#" + bytes(round(part * 255) for part in color).hex()
