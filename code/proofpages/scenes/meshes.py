"""A surface of polygons."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from proofpages.scenes import mesh_files
from proofpages.scenes.mesh_files import MAX_TRIANGLES, MAX_VERTICES, SIMPLIFY
from proofpages.scenes.scene import RAMP, Array, Scene, check_count, numbers

_PLAIN = [[0.45, 0.66, 0.86]]
# The order of the columns that puts an axis upright without mirroring the shape.
_UPRIGHT = {"z": [0, 1, 2], "y": [2, 0, 1], "x": [1, 2, 0]}


def surface(
    vertices: ArrayLike | os.PathLike[str],
    faces: Sequence[Sequence[int]] | Array | None = None,
    *,
    colors: ArrayLike | None = None,
    up: str = "z",
    alt: str | None = None,
) -> Scene:
    """A mesh to turn and zoom, from a PLY or STL file, or from `vertices` and `faces`.

    A face lists the rows of its corners. `colors` has, for each vertex or each face, either a
    value or red, green and blue. `up` names the upright axis, and `alt` describes the picture.
    """
    if up not in _UPRIGHT:
        raise ValueError(f'up must be "x", "y" or "z", not {up!r}.')
    by_face = None
    if isinstance(vertices, str | os.PathLike):
        mesh = mesh_files.read(Path(vertices))
        vertices, faces = mesh.vertices, mesh.faces if faces is None else faces
        if colors is None:
            colors, by_face = mesh.colors, mesh.colored_by_face
    elif faces is None:
        raise ValueError("surface needs faces as well as vertices. For points, use projector.")
    table = numbers(vertices, "vertices")
    if table.ndim != 2 or table.shape[1] != 3 or not len(table):
        raise ValueError(f"vertices has shape {table.shape}. Give a row of x, y, z for each one.")
    check_count(len(table), MAX_VERTICES, "vertices", SIMPLIFY)
    triangles, owners = _triangulate(faces, len(table))

    shades, scale, colored_by = np.array(_PLAIN), None, "all"
    if colors is not None:
        shades, scale = _shades(numbers(colors, "colors"))
        if len(shades) not in (len(table), len(faces)):
            raise ValueError(
                f"colors has {len(shades):,} rows. Give one for each of the {len(table):,} "
                f"vertices, or for each of the {len(faces):,} faces."
            )
        by_face = by_face or len(shades) != len(table)
        shades, colored_by = (shades[owners], "face") if by_face else (shades, "vertex")
    return Scene(
        f"3D surface of {len(table):,} vertices and {len(triangles):,} triangles",
        alt,
        table[:, _UPRIGHT[up]],
        shades,
        colored_by,
        axes=tuple("xyz"[column] for column in _UPRIGHT[up]),
        faces=triangles,
        scale=scale,
    )


def _triangulate(faces: Any, vertex_count: int) -> tuple[Array, list[int]]:
    """Triangles that fan out from each face's first corner, and the face that each belongs to."""
    check_count(len(faces), MAX_TRIANGLES, "faces", SIMPLIFY)
    triangles: list[tuple[int, int, int]] = []
    owners: list[int] = []
    for index, face in enumerate(faces.tolist() if hasattr(faces, "tolist") else faces):
        if not hasattr(face, "__len__") or len(face) < 3:
            raise ValueError(f"face {index} is {face!r}. A face lists three or more vertices.")
        check_count(len(triangles) + len(face) - 2, MAX_TRIANGLES, "triangles", SIMPLIFY)
        triangles += [(face[0], face[n - 1], face[n]) for n in range(2, len(face))]
        owners += [index] * (len(face) - 2)
    corners = numbers(triangles, "faces").reshape(-1, 3)
    wrong = np.argwhere((corners < 0) | (corners >= vertex_count) | (corners % 1 != 0))
    if len(wrong):
        row, column = wrong[0]
        raise ValueError(
            f"face {owners[row]} names vertex {corners[row, column]:g}, "
            f"but the vertices are numbered from 0 to {vertex_count - 1}."
        )
    return corners.astype(int), owners


def _shades(colors: Array) -> tuple[Array, tuple[float, float] | None]:
    if colors.ndim == 1 and len(colors):
        low, high = colors.min(), colors.max()
        steps = (colors - low) / (high - low or 1) * (len(RAMP) - 1)
        channels = [np.interp(steps, range(len(RAMP)), channel) for channel in RAMP.T]
        return np.column_stack(channels), (low, high)
    if colors.shape[1:] not in ((3,), (4,)) or not ((colors >= 0) & (colors <= 255)).all():
        raise ValueError(
            "colors must be single values, or rows of red, green and blue from 0 to 1 or 0 to 255."
        )
    return colors[:, :3] / (255 if (colors[:, :3] > 1).any() else 1), None
