"""Two domains that need no download: plain shapes and striped ones."""

from collections.abc import Sequence

import numpy as np

Colour = tuple[float, float, float]

# Red, green and blue run from -1 to 1, as a generator's output does.
BACKGROUND, STRIPE = -0.7, 0.8
PALETTE = ((0.8, -0.3, -0.6), (-0.6, 0.4, -0.2), (-0.4, -0.2, 0.8))
PERIOD = 4

# Which points lie inside a disc, a square and a triangle of radius about 1.
OUTLINES = (
    lambda u, v: np.hypot(u, v) < 0.9,
    lambda u, v: np.maximum(abs(u), abs(v)) < 0.8,
    lambda u, v: (v < 0.6) & (np.sqrt(3) * abs(u) - v < 1.2),
)


def draw_plain(
    count: int,
    seed: int,
    size: int = 32,
    colours: Sequence[Colour] = PALETTE,
) -> np.ndarray:
    """Scenes with one shape of each colour, placed at random."""
    random = np.random.default_rng(seed)
    rows, columns = np.mgrid[:size, :size]
    scenes = np.full((count, size, size, 3), BACKGROUND, "float32")
    for scene in scenes:
        bearing = random.random()
        for place, colour in enumerate(random.permutation(colours)):
            direction = np.exp(2j * np.pi * (bearing + place / len(colours)))
            centre = size * (
                0.5 + 0.5j + random.uniform(0.2, 0.3) * direction
            )
            radius = size * random.uniform(0.18, 0.25)
            turn = np.exp(2j * np.pi * random.random())
            points = (columns + 1j * rows - centre) * turn / radius
            outline = OUTLINES[random.integers(len(OUTLINES))]
            scene[outline(points.real, points.imag)] = colour
    return scenes


def add_stripes(scenes: np.ndarray, shift: int = 0) -> np.ndarray:
    """The right translation: diagonal stripes on every shape."""
    rows, columns = np.mgrid[: scenes.shape[1], : scenes.shape[2]]
    stripes = (rows + columns + shift)[..., None] % PERIOD < PERIOD / 2
    return np.where(stripes & on_shapes(scenes), STRIPE, scenes)


def remove_stripes(scenes: np.ndarray) -> np.ndarray:
    """The way back, nearly: each stripe pixel takes the nearest colour."""
    plain = scenes.copy()
    for scene in plain:
        striped = (scene == STRIPE).all(axis=-1)
        coloured = on_shapes(scene)[..., 0] & ~striped
        gaps = np.argwhere(striped)[:, None] - np.argwhere(coloured)
        scene[striped] = scene[coloured][
            np.square(gaps).sum(axis=-1).argmin(axis=1)
        ]
    return plain


def on_shapes(scenes: np.ndarray) -> np.ndarray:
    return (scenes != BACKGROUND).any(axis=-1, keepdims=True)


def striping_error(
    scenes: np.ndarray, translations: np.ndarray
) -> np.ndarray:
    """Each one's mean distance from the right answer, at its best shift."""
    answers = [add_stripes(scenes, shift) for shift in range(PERIOD)]
    return (
        np.abs(np.stack(answers) - translations)
        .mean(axis=(2, 3, 4))
        .min(axis=0)
    )
