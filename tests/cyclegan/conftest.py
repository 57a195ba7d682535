from pathlib import Path

import keras
import numpy as np
import pytest


@pytest.fixture(scope="session")
def tf1():
    """Inputs, weights and outputs of the two 2018 articles' own code, under TensorFlow 1.15.5."""
    with np.load(Path(__file__).with_name("discriminator_tf1.npz")) as arrays:
        return dict(arrays)


@pytest.fixture(autouse=True)
def seeded():
    keras.utils.set_random_seed(0)


@pytest.fixture
def noise():
    generator = np.random.default_rng(0)
    return lambda *shape: generator.uniform(-1, 1, shape).astype("float32")
