"""CycleGAN's generator: the residual network of Johnson et al. 2016."""

from typing import Any

import keras
from keras import KerasTensor as Tensor
from keras import layers
from keras.initializers import TruncatedNormal

from cyclegan.discriminator import Shape
from cyclegan.normalization import InstanceNormalization


def build_generator(
    input_shape: Shape = (None, None, 3),
    num_filters: int = 64,
    num_blocks: int = 9,
) -> keras.Model:
    """Map images to images of the same size, if 4 divides their sides."""
    image = keras.Input(input_shape, name="image")
    x = norm_relu(mirrored_conv(image, num_filters, 7, "stem"), "stem")
    x = resample(x, layers.Conv2D, 2 * num_filters, "down1")
    x = resample(x, layers.Conv2D, 4 * num_filters, "down2")
    for index in range(1, num_blocks + 1):
        x = residual_block(x.shape[1:], f"residual{index}")(x)
    x = resample(x, layers.Conv2DTranspose, 2 * num_filters, "up1")
    x = resample(x, layers.Conv2DTranspose, num_filters, "up2")
    x = mirrored_conv(x, input_shape[-1], 7, "paint")
    x = layers.Activation("tanh", name="tanh")(x)
    return keras.Model(image, x, name="generator")


def residual_block(shape: Shape, name: str) -> keras.Model:
    """Two convolutions work out a change, which is added to the input."""
    x = keras.Input(shape, name="features")
    change = norm_relu(mirrored_conv(x, shape[-1], 3, "first"), "first")
    change = mirrored_conv(change, shape[-1], 3, "second")
    change = InstanceNormalization(name="second_norm")(change)
    return keras.Model(x, layers.Add(name="add")([x, change]), name=name)


def resample(x: Tensor, kind: type, filters: int, name: str) -> Tensor:
    """Halve each side with Conv2D, or double it with Conv2DTranspose."""
    convolution = kind(
        filters,
        kernel_size=3,
        strides=2,
        padding="same",
        kernel_initializer=TruncatedNormal(stddev=0.02),
        name=name,
    )
    return norm_relu(convolution(x), name)


def mirrored_conv(x: Tensor, filters: int, kernel: int, name: str) -> Tensor:
    """A convolution that keeps the size by reflecting the edges."""
    x = ReflectionPadding2D(kernel // 2, name=f"{name}_pad")(x)
    return layers.Conv2D(
        filters,
        kernel,
        kernel_initializer=TruncatedNormal(stddev=0.02),
        name=name,
    )(x)


def norm_relu(x: Tensor, name: str) -> Tensor:
    return InstanceNormalization(activation="relu", name=f"{name}_norm")(x)


@keras.saving.register_keras_serializable(package="cyclegan")
class ReflectionPadding2D(layers.ZeroPadding2D):
    """Pad with a mirror image, where its parent pads with zeros."""

    def call(self, x: Any) -> Any:
        return keras.ops.pad(
            x, [(0, 0), *self.padding, (0, 0)], mode="reflect"
        )
