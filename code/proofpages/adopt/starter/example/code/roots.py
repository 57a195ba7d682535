"""The code that the first post lists."""


def heron(number: float, steps: int) -> float:
    """The square root of `number`, estimated in `steps` steps."""
    if number <= 0:
        raise ValueError("the number must be positive")
    guess = number
    for _ in range(steps):
        guess = (guess + number / guess) / 2
    return guess
