import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from cyclegan.shapes import (
    BACKGROUND,
    PALETTE,
    STRIPE,
    add_stripes,
    draw_plain,
    on_shapes,
    remove_stripes,
    striping_error,
)


def test_the_seed_decides_the_scenes():
    assert_array_equal(draw_plain(3, seed=1), draw_plain(3, seed=1))
    assert not np.array_equal(draw_plain(3, seed=1), draw_plain(3, seed=2))


def test_every_scene_shows_every_colour():
    expected = np.unique(np.float32([*PALETTE, [BACKGROUND] * 3]), axis=0)
    for scene in draw_plain(20, seed=0, size=24):
        assert scene.shape == (24, 24, 3)
        assert_array_equal(np.unique(scene.reshape(-1, 3), axis=0), expected)


def test_stripes_cover_half_of_the_shapes_and_none_of_the_background():
    plain = draw_plain(20, seed=0)
    striped = add_stripes(plain)
    changed, inside = (striped != plain).any(axis=-1), on_shapes(plain)[..., 0]
    assert striped.dtype == np.float32
    assert (striped[changed] == STRIPE).all()
    assert not changed[~inside].any()
    assert_allclose(changed[inside].mean(), 0.5, atol=0.02)


def test_error_forgives_where_stripes_start_and_nothing_else():
    plain = draw_plain(5, seed=0)
    assert not striping_error(plain, add_stripes(plain, shift=3)).any()
    assert_allclose(striping_error(plain, add_stripes(plain) + 0.01), 0.01, rtol=1e-3)
    assert striping_error(plain, plain).min() > 0.05
    assert striping_error(plain, add_stripes(draw_plain(5, seed=1))).min() > 0.05


def test_removing_stripes_restores_nearly_every_pixel():
    plain = draw_plain(10, seed=0)
    assert (remove_stripes(add_stripes(plain)) == plain).mean() > 0.99
    assert_array_equal(remove_stripes(plain), plain)
