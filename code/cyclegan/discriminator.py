"""CycleGAN's discriminator: the 70×70 PatchGAN of Isola et al. 2017."""

import keras
from keras import KerasTensor as Tensor
from keras import layers, ops
from keras.initializers import TruncatedNormal

from cyclegan.normalization import InstanceNormalization

Shape = tuple[int | None, int | None, int]


def build_discriminator(
    input_shape: Shape = (None, None, 3),
    num_filters: int = 64,
    padding: str = "same",
) -> keras.Model:
    """Map images to a grid of raw scores, one for each patch."""
    image = keras.Input(input_shape, name="image")
    x = block(image, 1, num_filters, padding, strides=2, norm=False)
    x = block(x, 2, 2 * num_filters, padding, strides=2)
    x = block(x, 3, 4 * num_filters, padding, strides=2)
    x = block(x, 4, 8 * num_filters, padding, strides=1)
    scores = convolve(x, 5, 1, padding, strides=1)
    return keras.Model(image, scores, name="discriminator")


def block(
    x: Tensor,
    index: int,
    filters: int,
    padding: str,
    strides: int,
    norm: bool = True,
    kernel: int = 4,
) -> Tensor:
    """Convolution, instance normalization, leaky ReLU."""
    x = convolve(x, index, filters, padding, strides, kernel)
    if norm:
        x = InstanceNormalization(
            scale_initializer=TruncatedNormal(mean=1, stddev=0.02),
            name=f"norm{index}",
        )(x)
    return layers.LeakyReLU(0.2, name=f"lrelu{index}")(x)


def convolve(
    x: Tensor,
    index: int,
    filters: int,
    padding: str,
    strides: int,
    kernel: int = 4,
) -> Tensor:
    """A convolution, padded as TensorFlow does or as pix2pix does."""
    if padding == "pix2pix":
        x = layers.ZeroPadding2D(1, name=f"pad{index}")(x)
        padding = "valid"
    elif padding != "same":
        raise ValueError(f"Pad with 'same' or 'pix2pix', not {padding!r}")
    return layers.Conv2D(
        filters,
        kernel,
        strides,
        padding,
        kernel_initializer=TruncatedNormal(stddev=0.02),
        name=f"conv{index}",
    )(x)


def decide(scores: Tensor) -> Tensor:
    """The PatchGAN's verdict on each image: the mean of its scores."""
    return ops.mean(scores, axis=(1, 2, 3))
