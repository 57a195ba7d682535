import keras
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from cyclegan.generator import ReflectionPadding2D, build_generator, residual_block


def test_shapes_and_parameters():
    model = build_generator((256, 256, 3))
    names = ["stem", "down1", "down2", "up1", "up2", "paint"]
    assert [model.get_layer(name).output.shape[1:] for name in names] == [
        (256, 256, 64),
        (128, 128, 128),
        (64, 64, 256),
        (128, 128, 128),
        (256, 256, 64),
        (256, 256, 3),
    ]
    # The count that the authors' PyTorch code prints when its norms have a scale and an offset.
    assert model.count_params() == 11_388_675


def test_output_is_an_image_of_the_same_size(noise):
    output = build_generator(num_filters=4, num_blocks=1)(100 * noise(2, 16, 24, 3))
    assert output.shape == (2, 16, 24, 3)
    assert 0 < np.abs(output).max() <= 1


def test_residual_block_adds_its_change_to_its_input(noise):
    block, x = residual_block((8, 8, 4), "block"), noise(1, 8, 8, 4)
    assert_allclose(np.std(block(x) - x, axis=(1, 2)), 1, atol=0.01)
    block.get_layer("second_norm").set_weights([np.zeros(4), np.zeros(4)])
    assert_array_equal(block(x), x)


def test_reflection_padding_matches_numpy(noise):
    x = noise(1, 5, 6, 2)
    expected = np.pad(x, [(0, 0), (3, 3), (3, 3), (0, 0)], "reflect")
    assert_array_equal(ReflectionPadding2D(3)(x), expected)


def test_saves_and_loads(tmp_path, noise):
    model, x = build_generator(num_filters=2, num_blocks=1), noise(1, 16, 16, 3)
    model.save(tmp_path / "model.keras")
    assert_array_equal(keras.saving.load_model(tmp_path / "model.keras")(x), model(x))
