import keras
import numpy as np
import pytest
from numpy.testing import assert_allclose

from cyclegan.discriminator import build_discriminator, decide


def test_scores_match_tensorflow_1(tf1):
    model = build_discriminator(num_filters=8)
    parts = ("kernel", "bias", "scale", "offset")
    names = [f"conv{index}_{part}" for index in range(1, 6) for part in parts]
    model.set_weights([tf1[name] for name in names if name in tf1])
    assert_allclose(model(tf1["images"]), tf1["logits"], atol=1e-4)


@pytest.mark.parametrize(
    ("padding", "sizes"), [("same", [128, 64, 32, 32, 32]), ("pix2pix", [128, 64, 32, 31, 30])]
)
def test_shapes_and_parameters(padding, sizes):
    model = build_discriminator((256, 256, 3), padding=padding)
    shapes = [model.get_layer(f"conv{index}").output.shape[1:] for index in range(1, 6)]
    assert shapes == list(zip(sizes, sizes, [64, 128, 256, 512, 1], strict=True))
    assert model.count_params() == 2_766_529


def test_one_model_takes_any_size(noise):
    model = build_discriminator(num_filters=4)
    assert model(noise(1, 64, 96, 3)).shape == (1, 8, 12, 1)
    assert model(noise(2, 33, 17, 3)).shape == (2, 5, 3, 1)


def test_paddings_agree_until_the_stride_is_one(noise):
    same, pix2pix = (build_discriminator(num_filters=4, padding=p) for p in ("same", "pix2pix"))
    pix2pix.set_weights(same.get_weights())
    images = noise(1, 64, 64, 3)
    a, b = (keras.Model(m.input, m.get_layer("conv4").output)(images) for m in (same, pix2pix))
    assert_allclose(a[:, :-1, :-1], b, atol=1e-5)


def test_initial_weights():
    model = build_discriminator()
    kernel, bias = model.get_layer("conv4").get_weights()
    scale, offset = model.get_layer("norm4").get_weights()
    # Cutting a normal distribution at two deviations leaves 0.88 of its deviation.
    assert kernel.std() == pytest.approx(0.88 * 0.02, rel=0.01)
    assert np.abs(kernel).max() <= 0.04
    assert 0.03 < np.abs(scale - 1).max() <= 0.04
    assert not bias.any()
    assert not offset.any()


def test_two_discriminators_have_their_own_weights(noise):
    first, second = build_discriminator(num_filters=4), build_discriminator(num_filters=4)
    images = noise(1, 32, 32, 3)
    assert not np.allclose(first(images), second(images))


def test_unknown_padding_is_refused():
    with pytest.raises(ValueError, match="'same' or 'pix2pix', not 'valid'"):
        build_discriminator(padding="valid")


def test_decision_is_each_images_mean_score():
    scores = np.arange(8, dtype="float32").reshape(2, 2, 2, 1)
    assert_allclose(decide(scores), [1.5, 5.5])


def test_saves_and_loads(tmp_path, noise):
    model = build_discriminator(num_filters=4, padding="pix2pix")
    model.save(tmp_path / "model.keras")
    images = noise(1, 32, 32, 3)
    assert_allclose(keras.saving.load_model(tmp_path / "model.keras")(images), model(images))
