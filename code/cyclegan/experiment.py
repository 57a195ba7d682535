"""Does a patch discriminator teach better than a whole-image one?"""

from typing import NamedTuple

import keras
import numpy as np

from cyclegan.generator import build_generator
from cyclegan.shapes import add_stripes, draw_plain, striping_error
from cyclegan.training import CycleGAN, train
from cyclegan.variants import build_patchgan, build_whole_image

SHAPE = (32, 32, 3)

# These widths give the two about as many parameters.
DISCRIMINATORS = {
    "patch": lambda: build_patchgan(1, SHAPE, num_filters=32),
    "whole image": lambda: build_whole_image(SHAPE, num_filters=16),
}


class Trial(NamedTuple):
    gan: CycleGAN
    losses: list[dict[str, float]]


def draw_domains(count: int = 500) -> tuple[np.ndarray, np.ndarray]:
    """Plain and striped scenes, from two seeds so that none is paired."""
    return draw_plain(count, seed=1), add_stripes(draw_plain(count, seed=2))


def run_trial(discriminator: str, seed: int, steps: int) -> Trial:
    """Train one small CycleGAN. The seed alone decides how G and F start."""
    keras.utils.set_random_seed(seed)
    gan = CycleGAN(
        lambda: build_generator(SHAPE, num_filters=16, num_blocks=2),
        DISCRIMINATORS[discriminator],
    )
    losses = train(gan, *draw_domains(), steps, learning_rate=1e-3, seed=seed)
    return Trial(gan, list(losses))


def measure(gan: CycleGAN, plain: np.ndarray) -> dict[str, float]:
    """Mean distances from the right answers, which training never saw."""
    translated = np.asarray(gan.g(plain))
    errors = {
        "adding stripes": striping_error(plain, translated),
        "removing stripes": np.abs(gan.f(add_stripes(plain)) - plain),
        "round trip": np.abs(gan.f(translated) - plain),
    }
    return {name: float(error.mean()) for name, error in errors.items()}


def features(discriminator: keras.Model, images: np.ndarray) -> np.ndarray:
    """What a PatchGAN's last convolution reads, averaged over each image."""
    trunk = keras.Model(discriminator.input, discriminator.layers[-1].input)
    return np.mean(trunk(images), axis=(1, 2))
