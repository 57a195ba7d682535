"""Images in folders, as arrays with values from -1 to 1."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

SUFFIXES = (".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp")


class InputError(Exception):
    """The user's input cannot be used. The message says what to do."""


def find_images(folder: Path) -> list[Path]:
    """Every image in or below a folder, hidden ones aside."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    paths = sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in SUFFIXES
        and not any(
            part.startswith(".") for part in path.relative_to(folder).parts
        )
    )
    if not paths:
        raise InputError(
            f"{folder} holds no images; these are read: {', '.join(SUFFIXES)}"
        )
    return paths


def read_image(path: Path) -> Image.Image:
    try:
        with Image.open(path) as image:
            # Pillow would clip these to white, not scale them.
            if image.mode.startswith(("I", "F")):
                raise InputError(
                    f"{path} has more than 8 bits a channel; convert it to 8"
                )
            return ImageOps.exif_transpose(image).convert("RGB")
    except (OSError, Image.DecompressionBombError) as error:
        raise InputError(
            f"{path} cannot be read ({error}); replace or remove it"
        ) from error


def to_array(image: Image.Image) -> np.ndarray:
    return np.asarray(image, "float32") / 127.5 - 1


def to_image(array: np.ndarray) -> Image.Image:
    return Image.fromarray(
        np.rint(127.5 * (np.asarray(array) + 1)).astype("uint8")
    )


class Crops(Sequence):
    """A folder's images, read on demand, cropped and flipped at random."""

    def __init__(
        self, folder: Path, size: int, random: np.random.Generator
    ) -> None:
        self.paths = find_images(folder)
        self.size = size
        self.random = random

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: Any) -> Any:
        # The paper's code cuts 256 pixels out of 286.
        larger = self.size * 286 // 256
        image = to_array(
            ImageOps.fit(read_image(self.paths[index]), (larger, larger))
        )
        top, left = self.random.integers(larger - self.size + 1, size=2)
        crop = image[top : top + self.size, left : left + self.size]
        return crop[:, ::-1] if self.random.random() < 0.5 else crop
