"""Which pixels one score depends on: by arithmetic, and by gradient."""

from collections.abc import Iterable

import keras
import numpy as np
import tensorflow as tf

from cyclegan.normalization import InstanceNormalization


def field_sizes(convolutions: Iterable[tuple[int, int]]) -> list[int]:
    """The receptive field after each (kernel, stride) of a chain."""
    field, jump, sizes = 1, 1, []
    for kernel, stride in convolutions:
        field += (kernel - 1) * jump
        jump *= stride
        sizes.append(field)
    return sizes


def influence(
    model: keras.Model, images: np.ndarray, row: int, column: int
) -> np.ndarray:
    """How strongly each pixel moves one score, averaged over a batch."""
    pixels = tf.constant(images)
    with tf.GradientTape() as tape:
        tape.watch(pixels)
        score = model(pixels)[:, row, column]
    return np.abs(tape.gradient(score, pixels)).mean(axis=(0, 3))


def extent(strength: np.ndarray) -> tuple[int, int]:
    """The height and width of the box around all pixels with influence."""
    rows, columns = np.nonzero(strength)
    return int(np.ptp(rows)) + 1, int(np.ptp(columns)) + 1


def without_norms(model: keras.Model) -> keras.Model:
    """The same convolutions and weights, with no norms between them."""

    def replace(layer: keras.Layer) -> keras.Layer:
        if isinstance(layer, InstanceNormalization):
            return keras.layers.Identity(name=layer.name)
        return layer

    return keras.models.clone_model(model, clone_function=replace)
