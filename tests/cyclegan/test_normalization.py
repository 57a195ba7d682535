import keras
import numpy as np
import pytest
from numpy.testing import assert_allclose

from cyclegan.normalization import InstanceNormalization


@pytest.mark.parametrize("reference", ["norm_library", "norm_by_hand"])
def test_matches_tensorflow_1(tf1, reference):
    layer = InstanceNormalization(epsilon=1e-6)
    assert_allclose(layer(tf1["norm_input"]), tf1[reference], atol=1e-4)


@pytest.mark.parametrize("shape", [(2, 9, 3), (2, 5, 7, 3), (2, 4, 5, 6, 3)])
@pytest.mark.parametrize("scale", [True, False])
@pytest.mark.parametrize("center", [True, False])
def test_matches_keras(noise, shape, scale, center):
    ours = InstanceNormalization(scale=scale, center=center)
    theirs = keras.layers.GroupNormalization(groups=-1, epsilon=1e-5, scale=scale, center=center)
    weights = [noise(3) for _ in range(scale + center)]
    for layer in (ours, theirs):
        layer.build(shape)
        layer.set_weights(weights)
    x = noise(*shape)
    assert_allclose(ours(x), theirs(x), atol=1e-5)


@pytest.mark.parametrize("shape", [(2, 9, 3), (2, 5, 7, 3), (2, 4, 5, 6, 3)])
def test_channels_first_is_channels_last_transposed(noise, shape):
    last, first = InstanceNormalization(), InstanceNormalization(data_format="channels_first")
    x, weights = noise(*shape), [noise(3), noise(3)]
    moved = np.moveaxis(x, -1, 1)
    for layer, values in ((last, x), (first, moved)):
        layer.build(values.shape)
        layer.set_weights(weights)
    assert_allclose(np.moveaxis(first(moved), 1, -1), last(x), atol=1e-5)


def test_an_image_does_not_depend_on_its_batch(noise):
    layer, x = InstanceNormalization(), noise(3, 8, 8, 2)
    assert_allclose(layer(x)[:1], layer(x[:1]), atol=1e-6)


def test_activation_comes_last(noise):
    x = noise(2, 8, 8, 3)
    rectified = InstanceNormalization(activation="relu", offset_initializer="ones")(x)
    assert_allclose(rectified, np.maximum(InstanceNormalization()(x) + 1, 0), atol=1e-6)


@pytest.mark.parametrize(("epsilon", "deviation"), [(1e-6, 0.99), (1e-5, 0.88), (1e-3, 0.18)])
def test_epsilon_damps_faint_input(noise, epsilon, deviation):
    y = InstanceNormalization(epsilon)(0.01 * noise(4, 64, 64, 3))
    assert np.std(y) == pytest.approx(deviation, abs=0.01)


def test_flat_input_gives_the_offset():
    assert not np.any(InstanceNormalization()(np.full((1, 4, 4, 2), 7, "float32")))


def test_every_option_survives_saving(tmp_path, noise):
    layer = InstanceNormalization(
        epsilon=0.1,
        center=False,
        activation="tanh",
        data_format="channels_first",
        scale_initializer=keras.initializers.RandomNormal(seed=1),
    )
    model = keras.Sequential([keras.Input((3, None)), layer])
    model.save(tmp_path / "model.keras")
    loaded = keras.saving.load_model(tmp_path / "model.keras")
    x = noise(2, 3, 11)
    assert_allclose(loaded(x), model(x))
    assert loaded.layers[0].get_config() == layer.get_config()


def test_unknown_data_format_is_refused():
    with pytest.raises(ValueError, match="not 'NHWC'"):
        InstanceNormalization(data_format="NHWC")


@pytest.mark.parametrize("shape", [(2, 3), (2, 8, 8, None)])
def test_input_without_space_or_channels_is_refused(shape):
    with pytest.raises(ValueError, match="a spatial axis and a known number of channels"):
        InstanceNormalization().build(shape)
