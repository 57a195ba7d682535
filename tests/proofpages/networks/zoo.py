"""Keras networks that several tests share."""

from concurrent.futures import ThreadPoolExecutor

import keras
from keras import layers, ops

IMAGE = (256, 256, 3)


def chain(shape, *parts):
    return keras.Sequential([keras.Input(shape), *parts])


def conv(kernel=3, filters=4, **options):
    return layers.Conv2D(filters, kernel, **{"padding": "same"} | options)


class HandMadeNorm(layers.Layer):
    def build(self, shape):
        self.scale = self.add_weight(shape[-1:], "ones")
        self.offset = self.add_weight(shape[-1:], "zeros")

    def call(self, x):
        mean, variance = ops.moments(x, (1, 2), keepdims=True)
        return self.scale * (x - mean) / ops.sqrt(variance + 1e-5) + self.offset


def discriminator(shape=IMAGE, strides=(2, 2, 2, 1, 1), padded=False):
    x = image = keras.Input(shape, name="image")
    for i, (filters, stride) in enumerate(zip((64, 128, 256, 512, 1), strides, strict=True), 1):
        if padded:
            x = layers.ZeroPadding2D(1, name=f"pad{i}")(x)
        x = layers.Conv2D(filters, 4, stride, "valid" if padded else "same", name=f"conv{i}")(x)
        if 1 < i < 5:
            x = HandMadeNorm(name=f"norm{i}")(x)
        if i < 5:
            x = layers.LeakyReLU(0.2, name=f"lrelu{i}")(x)
    return keras.Model(image, x, name="discriminator")


def generator(blocks=9, shape=IMAGE):
    image = keras.Input(shape, name="image")
    x = conv(7, 8, activation="relu", name="stem")(image)
    x = conv(3, 16, strides=2, activation="relu", name="down1")(x)
    x = conv(3, 32, strides=2, name="down2")(x)
    x = layers.ReLU()(x)
    for _ in range(blocks):
        change = conv(3, 32)(layers.ReLU()(layers.GroupNormalization(-1)(conv(3, 32)(x))))
        x = layers.ReLU()(x + change)
    for i, filters in enumerate((16, 8), 1):
        x = layers.Conv2DTranspose(filters, 3, 2, "same", activation="relu", name=f"up{i}")(x)
    return keras.Model(image, conv(7, 3, activation="tanh", name="paint")(x))


def unet(levels=4, shape=IMAGE, filters=8, activation="relu", pool=layers.MaxPooling2D):
    def twice(x, width, name):
        for letter in "ab":
            x = conv(3, width, activation=activation, name=name + letter)(x)
        return x

    x = image = keras.Input(shape, name="image")
    skips = []
    for level in range(levels):
        skips.append(twice(x, filters * 2**level, f"down{level}"))
        x = pool(2, name=f"pool{level}")(skips[-1])
    x = twice(x, filters * 2**levels, "bottom")
    for level in reversed(range(levels)):
        x = layers.Conv2DTranspose(filters * 2**level, 2, 2, name=f"grow{level}")(x)
        x = layers.Concatenate(name=f"join{level}")([skips[level], x])
        x = twice(x, filters * 2**level, f"up{level}")
    return keras.Model(image, conv(1, 1, name="mask")(x))


def application(name, **options):
    """One of Keras's own networks. Its weights are given no values, which is much quicker."""

    def build():
        with keras.StatelessScope(initialize_variables=False):
            return getattr(keras.applications, name)(weights=None, **options)

    # Keras would fill them in at the thread's next chance, so the thread ends here.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(build).result()


def forks():
    """A two-output sub-model that feeds a two-input one, crosswise."""
    x = keras.Input((16, 16, 3))
    fork = keras.Model(x, [conv(3, 2, name="fine")(x), conv(7, 5, name="coarse")(x)], name="fork")
    a, b = keras.Input((16, 16, 5)), keras.Input((16, 16, 2))
    both = layers.Concatenate(name="both")([conv(1, name="left")(a), conv(3, name="right")(b)])
    image = keras.Input((16, 16, 3), name="image")
    fine, coarse = fork(image)
    return keras.Model(image, keras.Model([a, b], both, name="join")([coarse, fine]))
