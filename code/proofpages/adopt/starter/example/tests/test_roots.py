import math

import pytest
from roots import heron


@pytest.mark.parametrize("number", [0.25, 2, 1000])
def test_it_reaches_the_square_root(number: float) -> None:
    assert heron(number, steps=12) == pytest.approx(math.sqrt(number))


def test_it_refuses_a_negative_number() -> None:
    with pytest.raises(ValueError, match="positive"):
        heron(-1, steps=1)
