"""Train a CycleGAN on your own images, and translate with the result."""

import argparse
import math
import sys
from collections.abc import Callable
from pathlib import Path

from cyclegan.folders import InputError


def at_least(minimum: int) -> Callable[[str], int]:
    def integer(text: str) -> int:
        if int(text) < minimum:
            raise argparse.ArgumentTypeError(f"must be at least {minimum}")
        return int(text)

    return integer


def side(text: str) -> int:
    if int(text) < 16 or int(text) % 4:
        raise argparse.ArgumentTypeError(
            "must be a multiple of 4, and at least 16"
        )
    return int(text)


def rate(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError("must be a positive number")
    return float(text)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m cyclegan", description=__doc__
    )
    commands = parser.add_subparsers(dest="command", required=True)

    train = commands.add_parser(
        "train", help="train on two folders of unpaired images"
    )
    train.add_argument(
        "x", type=Path, help="folder of images of the first domain"
    )
    train.add_argument(
        "y", type=Path, help="folder of images of the second domain"
    )
    train.add_argument(
        "--out",
        type=Path,
        required=True,
        help="run folder; reuse it to resume",
    )
    for flag, kind, default, meaning in (
        ("--size", side, 128, "side of the training crops, in pixels"),
        (
            "--filters",
            at_least(1),
            64,
            "filters in each network's first layer",
        ),
        ("--blocks", at_least(0), 6, "residual blocks in each generator"),
        (
            "--steps",
            at_least(1),
            100_000,
            "steps in all, one image of each domain a step",
        ),
        (
            "--learning-rate",
            rate,
            2e-4,
            "for the first half; then it falls to zero",
        ),
        ("--save-every", at_least(1), 1000, "steps between checkpoints"),
        (
            "--seed",
            at_least(0),
            0,
            "for the first weights and the order of images",
        ),
    ):
        train.add_argument(
            flag, type=kind, default=default, help=f"{meaning} (%(default)s)"
        )

    translate = commands.add_parser(
        "translate", help="translate a folder of images"
    )
    translate.add_argument(
        "generator", type=Path, help="x_to_y.keras or y_to_x.keras of a run"
    )
    translate.add_argument(
        "images", type=Path, help="folder of images to translate"
    )
    translate.add_argument(
        "--out", type=Path, required=True, help="folder for the translations"
    )
    translate.add_argument(
        "--size",
        type=side,
        default=128,
        help="shorter side; best as in training (%(default)s)",
    )
    return parser


def main(argv: list[str] | None = None) -> int:
    options = vars(build_parser().parse_args(argv))
    # TensorFlow takes seconds to load, which --help should not wait for.
    from cyclegan.commands import train_on_folders, translate_folder

    try:
        if options.pop("command") == "train":
            train_on_folders(**options)
        else:
            translate_folder(**options)
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print(
            "Stopped. Run again to go on from the last checkpoint.",
            file=sys.stderr,
        )
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
