import keras
import numpy as np
import pytest
from numpy.testing import assert_allclose

from cyclegan.training import CycleGAN, Pool, decay, train
from cyclegan.variants import build_pixelgan


def recolouring():
    return keras.Sequential([keras.Input((4, 4, 3)), keras.layers.Conv2D(3, 1)])


@pytest.fixture
def gan():
    return CycleGAN(recolouring, lambda: build_pixelgan((4, 4, 3), num_filters=2))


def moved(gan, update):
    models = {name: getattr(gan, name) for name in ("g", "f", "d_x", "d_y")}
    before = {name: model.get_weights()[0] for name, model in models.items()}
    update()
    return {name for name in models if (models[name].get_weights()[0] != before[name]).any()}


def test_each_update_moves_only_its_own_side(gan, noise):
    x, y = noise(2, 1, 4, 4, 3)
    assert moved(gan, lambda: gan.update_generators(x, y)) == {"g", "f"}
    assert moved(gan, lambda: gan.update_discriminators(x, y, -x, -y)) == {"d_x", "d_y"}


def test_each_network_gets_the_right_domain(gan, noise):
    x, y = noise(2, 1, 4, 4, 3)
    gx, fy = gan.g(x), gan.f(y)
    fooling = np.mean((gan.d_y(gx) - 1) ** 2) + np.mean((gan.d_x(fy) - 1) ** 2)
    cycle = np.abs(gan.f(gx) - x).mean() + np.abs(gan.g(fy) - y).mean()
    identity = np.abs(gan.g(y) - y).mean() + np.abs(gan.f(x) - x).mean()
    judging = sum(
        np.mean((d(real) - 1) ** 2 + d(fake) ** 2) / 2
        for d, real, fake in ((gan.d_x, x, fy), (gan.d_y, y, gx))
    )
    fake_x, fake_y, terms = gan.update_generators(x, y)
    assert_allclose([fake_x, fake_y], [fy, gx])
    assert_allclose(list(terms.values()), [fooling, cycle, identity], rtol=1e-5)
    assert_allclose(gan.update_discriminators(x, y, fake_x, fake_y), judging, rtol=1e-5)


def test_training_learns_the_round_trip(gan, noise):
    history = list(train(gan, noise(8, 4, 4, 3), noise(5, 4, 4, 3), 150, learning_rate=0.03))
    assert len(history) == gan.steps_done == 150
    assert set(history[0]) == {"adversarial", "cycle", "identity", "discriminator"}
    assert history[-1]["cycle"] < history[0]["cycle"] / 10
    assert float(gan.generator_optimizer.learning_rate) == pytest.approx(0.03 / 75)


def test_learning_rate_holds_and_then_falls():
    assert [decay(step, 8) for step in range(8)] == [1, 1, 1, 1, 1, 0.75, 0.5, 0.25]


def test_pool_returns_old_images_half_the_time_and_loses_none():
    pool = Pool(np.random.default_rng(0), size=10)
    returned = [pool.exchange(image) for image in range(1010)]
    assert returned[:10] == list(range(10))
    assert 450 < sum(old < new for new, old in enumerate(returned)) < 550
    assert sorted(returned[10:] + pool.images) == list(range(1010))
