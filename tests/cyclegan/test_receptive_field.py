import pytest

from cyclegan.discriminator import build_discriminator
from cyclegan.receptive_field import extent, field_sizes, influence, without_norms
from cyclegan.variants import build_patchgan, build_pixelgan


def test_arithmetic_gives_the_published_fields():
    assert field_sizes([(4, 2), (4, 2), (4, 2), (4, 1), (4, 1)]) == [4, 10, 22, 46, 70]


@pytest.mark.parametrize("padding", ["same", "pix2pix"])
def test_convolutions_reach_70_pixels_and_norms_reach_all(noise, padding):
    model, images = build_discriminator(num_filters=4, padding=padding), noise(1, 96, 112, 3)
    assert extent(influence(without_norms(model), images, 5, 6)) == (70, 70)
    assert influence(model, images, 5, 6).all()


def test_a_corner_score_sees_less(noise):
    model = without_norms(build_discriminator(num_filters=4))
    assert extent(influence(model, noise(1, 96, 96, 3), 0, 0)) == (47, 47)


@pytest.mark.parametrize(("halvings", "field"), [(1, 16), (3, 70), (5, 286)])
def test_patchgans_have_the_fields_that_pix2pix_names(noise, halvings, field):
    model = without_norms(build_patchgan(halvings, num_filters=2))
    centre = 160 // 2**halvings - 1
    assert extent(influence(model, noise(1, 320, 320, 3), centre, centre)) == (field, field)


def test_pixelgan_sees_one_pixel(noise):
    model = without_norms(build_pixelgan(num_filters=4))
    strength = influence(model, noise(1, 8, 8, 3), 2, 5)
    assert extent(strength) == (1, 1)
    assert strength[2, 5] > 0
