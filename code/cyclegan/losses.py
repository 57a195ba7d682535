"""The losses. X and Y are the domains; G maps X to Y, and F maps back."""

from keras import KerasTensor as Tensor
from keras import Model, ops

REAL, FAKE = 1.0, 0.0


def cross_entropy(scores: Tensor, target: float) -> Tensor:
    """The first GAN's loss. A raw score is the log-odds of being real."""
    log_real = ops.log_sigmoid(scores)  # log D
    log_fake = ops.log_sigmoid(-scores)  # log (1 - D)
    return -ops.mean(target * log_real + (1 - target) * log_fake)


def least_squares(scores: Tensor, target: float) -> Tensor:
    """The mean squared distance from each score to the target."""
    return ops.mean(ops.square(scores - target))


def discriminator_loss(real_scores: Tensor, fake_scores: Tensor) -> Tensor:
    """Low when real images score 1 and generated ones 0."""
    on_real = least_squares(real_scores, REAL)
    on_fake = least_squares(fake_scores, FAKE)
    return (on_real + on_fake) / 2


def adversarial_loss(fake_scores: Tensor) -> Tensor:
    """The generator's side of the game: low when its images score 1."""
    return least_squares(fake_scores, REAL)


def cycle_loss(x: Tensor, fgx: Tensor, y: Tensor, gfy: Tensor) -> Tensor:
    """How far each image lands from itself after a round trip."""
    return distance(fgx, x) + distance(gfy, y)


def identity_loss(g: Model, f: Model, x: Tensor, y: Tensor) -> Tensor:
    """How much each generator alters an image that needs no translating."""
    return distance(g(y), y) + distance(f(x), x)


def distance(a: Tensor, b: Tensor) -> Tensor:
    """The mean absolute difference, over pixels and channels."""
    return ops.mean(ops.abs(a - b))


def generator_loss(
    adversarial: Tensor,
    cycle: Tensor,
    identity: Tensor,
    cycle_weight: float = 10,
    identity_weight: float = 5,
) -> Tensor:
    """What the two generators minimize together."""
    return adversarial + cycle_weight * cycle + identity_weight * identity
