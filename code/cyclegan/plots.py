"""The look of the blog's figures."""

from collections.abc import Mapping, Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.rcsetup import cycler

BLUE, ORANGE, GREEN, GREY = "#3a6fd8", "#d9622b", "#23936b", "#757575"


def use_style() -> None:
    plt.rcParams.update(
        {
            "figure.figsize": (7, 3),
            "figure.constrained_layout.use": True,
            "font.size": 10,
            "axes.titlesize": 10,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.prop_cycle": cycler(color=[BLUE, ORANGE, GREEN, GREY]),
            "image.interpolation": "nearest",
            "legend.frameon": False,
        }
    )


def show(axes: plt.Axes, image: np.ndarray, title: str = "") -> None:
    """Draw an image whose values run from -1 to 1."""
    axes.imshow(np.clip((np.asarray(image) + 1) / 2, 0, 1))
    axes.set(title=title, xticks=[], yticks=[], frame_on=False)


def gallery(rows: Mapping[str, Sequence[np.ndarray] | np.ndarray]) -> None:
    """Draw one labelled row of images for each entry."""
    columns = max(len(images) for images in rows.values())
    size = (7, 6 * len(rows) / columns)
    _, grid = plt.subplots(len(rows), columns, figsize=size, squeeze=False)
    for row, (label, images) in zip(grid, rows.items(), strict=True):
        for axes, image in zip(row, images, strict=True):
            show(axes, image)
        row[0].set_ylabel(label, rotation=0, ha="right", va="center")
    plt.show()
