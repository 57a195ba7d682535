"""Training: two generators and two discriminators take turns."""

from collections.abc import Callable, Iterator, Sequence

import keras
import numpy as np
import tensorflow as tf

from cyclegan import losses

Build = Callable[[], keras.Model]
Images = Sequence[np.ndarray] | np.ndarray


class CycleGAN:
    """G turns X into Y, and F turns Y into X. D_X and D_Y judge."""

    def __init__(self, generator: Build, discriminator: Build) -> None:
        self.g, self.f = generator(), generator()
        self.d_x, self.d_y = discriminator(), discriminator()
        self.generator_weights = (
            self.g.trainable_weights + self.f.trainable_weights
        )
        self.discriminator_weights = (
            self.d_x.trainable_weights + self.d_y.trainable_weights
        )
        self.generator_optimizer = adam(self.generator_weights)
        self.discriminator_optimizer = adam(self.discriminator_weights)

    @property
    def steps_done(self) -> int:
        return int(self.discriminator_optimizer.iterations.numpy())

    def update_generators(self, x: tf.Tensor, y: tf.Tensor) -> tuple:
        """One step of G and F. Returns their images and their losses."""
        with tf.GradientTape() as tape:
            fake_y, fake_x = self.g(x), self.f(y)
            adversarial = losses.adversarial_loss(self.d_y(fake_y))
            adversarial += losses.adversarial_loss(self.d_x(fake_x))
            cycle = losses.cycle_loss(x, self.f(fake_y), y, self.g(fake_x))
            identity = losses.identity_loss(self.g, self.f, x, y)
            loss = losses.generator_loss(adversarial, cycle, identity)
        gradients = tape.gradient(loss, self.generator_weights)
        self.generator_optimizer.apply(gradients)
        terms = {
            "adversarial": adversarial,
            "cycle": cycle,
            "identity": identity,
        }
        return fake_x, fake_y, terms

    def update_discriminators(
        self, x: tf.Tensor, y: tf.Tensor, fake_x: tf.Tensor, fake_y: tf.Tensor
    ) -> tf.Tensor:
        """One step of D_X and D_Y. Returns their loss."""
        with tf.GradientTape() as tape:
            loss = losses.discriminator_loss(self.d_x(x), self.d_x(fake_x))
            loss += losses.discriminator_loss(self.d_y(y), self.d_y(fake_y))
        gradients = tape.gradient(loss, self.discriminator_weights)
        self.discriminator_optimizer.apply(gradients)
        return loss


def adam(weights: list[keras.Variable]) -> keras.Optimizer:
    optimizer = keras.optimizers.Adam(beta_1=0.5)
    optimizer.build(weights)
    return optimizer


class Pool:
    """Past fakes, lest a discriminator forget (Shrivastava et al. 2017)."""

    def __init__(self, random: np.random.Generator, size: int = 50) -> None:
        self.random = random
        self.size = size
        self.images: list[tf.Tensor] = []

    def exchange(self, image: tf.Tensor) -> tf.Tensor:
        """Once full, trade the image for an older one half of the time."""
        if len(self.images) < self.size:
            self.images.append(image)
        elif self.random.random() < 0.5:
            index = self.random.integers(self.size)
            image, self.images[index] = self.images[index], image
        return image


def decay(step: int, steps: int) -> float:
    """The learning rate's factor: 1 for half the run, then down to 0."""
    return min(1, 2 * (1 - step / steps))


def train(
    gan: CycleGAN,
    xs: Images,
    ys: Images,
    steps: int,
    learning_rate: float = 2e-4,
    seed: int = 0,
) -> Iterator[dict[str, float]]:
    """Train on one image of each domain a step, and yield the losses."""
    random = np.random.default_rng([seed, gan.steps_done])
    pool_x, pool_y = Pool(random), Pool(random)
    update_generators = compiled(gan.update_generators)
    update_discriminators = compiled(gan.update_discriminators)
    for step in range(gan.steps_done, steps):
        rate = learning_rate * decay(step, steps)
        gan.generator_optimizer.learning_rate = rate
        gan.discriminator_optimizer.learning_rate = rate
        x = xs[int(random.integers(len(xs)))][None]
        y = ys[int(random.integers(len(ys)))][None]
        fake_x, fake_y, terms = update_generators(x, y)
        fake_x, fake_y = pool_x.exchange(fake_x), pool_y.exchange(fake_y)
        terms["discriminator"] = update_discriminators(x, y, fake_x, fake_y)
        yield {name: float(value) for name, value in terms.items()}


def compiled(function: Callable) -> Callable:
    # With no Python control flow to convert, AutoGraph only slows the start.
    return tf.function(function, autograph=False)
