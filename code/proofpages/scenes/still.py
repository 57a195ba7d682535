"""A scene's first view as a picture, for print, feeds and readers without JavaScript."""

import base64
import io
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

WIDTH, HEIGHT = 720, 480
# In radians: around the upright axis, then down towards the floor.
TURN, TILT = -0.6, 0.4
# Drawn this much larger and then reduced, for smooth edges.
_OVERSIZE = 2


def draw(vertices: NDArray[Any], faces: NDArray[Any], colors: NDArray[Any], by_face: bool) -> str:
    """A data address for a picture of `vertices`, which lie in the unit ball."""
    right = [np.cos(TURN), -np.sin(TURN), 0]
    up = [np.sin(TURN) * np.sin(TILT), np.cos(TURN) * np.sin(TILT), np.cos(TILT)]
    seen = vertices @ np.array([right, up, np.cross(right, up)]).T
    pixels = (seen[:, :2] * [1, -1] * HEIGHT * 0.48 + [WIDTH / 2, HEIGHT / 2]) * _OVERSIZE
    colors = np.broadcast_to(colors, (len(faces if by_face else vertices), 3))
    image = Image.new("RGBA", (WIDTH * _OVERSIZE, HEIGHT * _OVERSIZE))
    pen = ImageDraw.Draw(image)
    if len(faces):
        a, b, c = seen[faces].transpose(1, 0, 2)
        normals = np.cross(b - a, c - a)
        facing = np.abs(normals @ [-0.3, 0.4, 0.866]) / (np.linalg.norm(normals, axis=1) + 1e-30)
        colors = (colors if by_face else colors[faces].mean(1)) * (0.4 + 0.6 * facing[:, None])
        order = np.argsort((a + b + c)[:, 2], kind="stable")
        shapes, paint = pixels[faces].reshape(-1, 6), pen.polygon
    else:
        size = np.clip(110 / np.sqrt(len(vertices)), 1.2, 4) * (1 + seen[:, 2:] / 4) * _OVERSIZE
        order = np.argsort(seen[:, 2], kind="stable")
        shapes, paint = np.hstack([pixels - size, pixels + size]), pen.ellipse
    fills = (colors[order] * 255).astype(int).tolist()
    for shape, fill in zip(shapes[order].tolist(), fills, strict=True):
        paint(shape, fill=tuple(fill))
    saved = io.BytesIO()
    image.reduce(_OVERSIZE).save(saved, "WEBP", quality=85)
    return f"data:image/webp;base64,{base64.b64encode(saved.getvalue()).decode()}"
