import pytest
from numpy.testing import assert_array_equal

from cyclegan.discriminator import build_discriminator
from cyclegan.receptive_field import influence, without_norms
from cyclegan.variants import build_patchgan, build_whole_image


@pytest.mark.parametrize("padding", ["same", "pix2pix"])
def test_three_halvings_is_cyclegans_discriminator(noise, padding):
    variant = build_patchgan(3, num_filters=4, padding=padding)
    original = build_discriminator(num_filters=4, padding=padding)
    variant.set_weights(original.get_weights())
    images = noise(1, 32, 32, 3)
    assert_array_equal(variant(images), original(images))


def test_filters_stop_doubling_at_eight_times():
    model = build_patchgan(5, num_filters=2)
    assert [model.get_layer(f"conv{i}").filters for i in range(1, 8)] == [2, 4, 8, 16, 16, 16, 1]


def test_whole_image_discriminator_has_one_score_that_sees_every_pixel(noise):
    model, images = build_whole_image((32, 32, 3), num_filters=4), noise(2, 32, 32, 3)
    assert model(images).shape == (2, 1, 1, 1)
    assert influence(without_norms(model), images, 0, 0).all()
