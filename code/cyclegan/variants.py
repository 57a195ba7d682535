"""Discriminators that see less of the image than CycleGAN's, or more."""

import keras
from keras import layers
from keras.initializers import TruncatedNormal

from cyclegan.discriminator import Shape, block, convolve


def build_patchgan(
    halvings: int,
    input_shape: Shape = (None, None, 3),
    num_filters: int = 64,
    padding: str = "same",
) -> keras.Model:
    """pix2pix's family: `halvings` layers of stride 2, two of stride 1."""
    x = image = keras.Input(input_shape, name="image")
    for depth, strides in enumerate([2] * halvings + [1]):
        filters = num_filters * min(2**depth, 8)
        x = block(x, depth + 1, filters, padding, strides, norm=depth > 0)
    scores = convolve(x, halvings + 2, 1, padding, strides=1)
    return keras.Model(image, scores, name="patchgan")


def build_pixelgan(
    input_shape: Shape = (None, None, 3), num_filters: int = 64
) -> keras.Model:
    """One score for each pixel: every kernel is 1×1."""
    image = keras.Input(input_shape, name="image")
    x = block(image, 1, num_filters, "same", strides=1, kernel=1, norm=False)
    x = block(x, 2, 2 * num_filters, "same", strides=1, kernel=1)
    scores = convolve(x, 3, 1, "same", strides=1, kernel=1)
    return keras.Model(image, scores, name="pixelgan")


def build_whole_image(
    input_shape: tuple[int, int, int], num_filters: int = 64
) -> keras.Model:
    """One score an image: halve down to 4×4, then weigh what is left."""
    x = image = keras.Input(input_shape, name="image")
    depth = 0
    while max(x.shape[1:3]) > 4:
        filters = num_filters * min(2**depth, 8)
        x = block(x, depth + 1, filters, "same", strides=2, norm=depth > 0)
        depth += 1
    x = layers.Flatten(name="flatten")(x)
    initializer = TruncatedNormal(stddev=0.02)
    score = layers.Dense(1, kernel_initializer=initializer, name="score")(x)
    grid = layers.Reshape((1, 1, 1), name="grid")(score)
    return keras.Model(image, grid, name="whole_image")
