import keras
import numpy as np
import pytest
from pytest import approx

from cyclegan import losses


def full(value):
    return np.full((2, 3, 3, 1), value, "float32")


@pytest.mark.parametrize("target", [losses.REAL, losses.FAKE])
def test_cross_entropy_matches_keras(noise, target):
    scores = 5 * noise(2, 3, 3, 1)
    expected = keras.losses.BinaryCrossentropy(from_logits=True)(full(target), scores)
    assert float(losses.cross_entropy(scores, target)) == approx(float(expected), rel=1e-5)


def test_cross_entropy_stays_finite_for_a_certain_discriminator():
    assert float(losses.cross_entropy(full(-200), losses.REAL)) == approx(200)


def test_least_squares_judges_each_patch_before_averaging():
    assert float(losses.least_squares(np.float32([0, 2]), 1)) == 1


@pytest.mark.parametrize(("real", "fake", "loss"), [(1, 0, 0), (0.5, 0.5, 0.25), (0, 1, 1)])
def test_discriminator_loss(real, fake, loss):
    assert float(losses.discriminator_loss(full(real), full(fake))) == loss


@pytest.mark.parametrize(("score", "loss"), [(1, 0), (0, 1), (3, 4)])
def test_adversarial_loss(score, loss):
    assert float(losses.adversarial_loss(full(score))) == loss


def test_cycle_loss_adds_both_round_trips():
    assert float(losses.cycle_loss(full(1), full(0.75), full(-1), full(-0.5))) == 0.75


def test_identity_loss_gives_each_generator_its_target_domain():
    loss = losses.identity_loss(lambda y: 2 * y, lambda x: 0 * x, x=full(0.25), y=full(-0.5))
    assert float(loss) == 0.75
    assert float(losses.identity_loss(np.abs, np.negative, x=full(0), y=full(1))) == 0


def test_generator_loss_uses_the_papers_weights():
    assert losses.generator_loss(adversarial=1, cycle=10, identity=1000) == 5101
