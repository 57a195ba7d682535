"""Training on two folders of images, and translating a third."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from tqdm import tqdm

from cyclegan.discriminator import build_discriminator
from cyclegan.folders import (
    Crops,
    InputError,
    find_images,
    read_image,
    to_array,
    to_image,
)
from cyclegan.generator import build_generator
from cyclegan.training import CycleGAN, train


@dataclass(frozen=True)
class Architecture:
    """What a checkpoint's weights depend on."""

    filters: int
    blocks: int

    def build(self) -> CycleGAN:
        return CycleGAN(
            lambda: build_generator(
                num_filters=self.filters, num_blocks=self.blocks
            ),
            lambda: build_discriminator(num_filters=self.filters),
        )


def train_on_folders(
    x: Path,
    y: Path,
    out: Path,
    *,
    size: int,
    filters: int,
    blocks: int,
    steps: int,
    learning_rate: float,
    save_every: int,
    seed: int,
) -> None:
    """Train, going on from the last checkpoint in `out` if there is one."""
    random = np.random.default_rng(seed)
    xs, ys = Crops(x, size, random), Crops(y, size, random)
    # A damaged file should stop the run now, not some hours in.
    for path in tqdm(xs.paths + ys.paths, "Checking images", leave=False):
        read_image(path)
    architecture = Architecture(filters, blocks)
    claim(out, architecture)
    keras.utils.set_random_seed(seed)
    gan = architecture.build()
    checkpoints = restore(gan, out / "checkpoints")
    with tqdm(
        desc="Training", total=steps, initial=gan.steps_done, unit="step"
    ) as bar:
        for terms in train(gan, xs, ys, steps, learning_rate, seed):
            bar.set_postfix(terms, refresh=False)
            bar.update()
            if gan.steps_done % save_every == 0 or gan.steps_done == steps:
                # Checkpoint last, so that a run cut short here repeats both.
                publish(gan, xs[0], ys[0], out)
                checkpoints.save(gan.steps_done)
    print(f"{gan.steps_done} steps done. Generators and samples are in {out}")


def claim(out: Path, architecture: Architecture) -> None:
    """Make sure that `out` is new, or holds a run of the same networks."""
    note = out / "architecture.json"
    if note.exists():
        earlier = Architecture(**json.loads(note.read_text("utf-8")))
        if earlier != architecture:
            raise InputError(
                f"{out} holds a run with --filters {earlier.filters} "
                f"--blocks {earlier.blocks}; pass those to go on with it, "
                "or choose another --out"
            )
    elif out.exists() and any(out.iterdir()):
        raise InputError(
            f"{out} holds other files; choose a new or empty --out"
        )
    else:
        out.mkdir(parents=True, exist_ok=True)
        note.write_text(json.dumps(asdict(architecture)), "utf-8")


def restore(gan: CycleGAN, folder: Path) -> tf.train.CheckpointManager:
    state = tf.train.Checkpoint(
        generators=[variable.value for variable in gan.generator_weights],
        discriminators=[
            variable.value for variable in gan.discriminator_weights
        ],
        optimizers=[
            variable.value
            for optimizer in (
                gan.generator_optimizer,
                gan.discriminator_optimizer,
            )
            for variable in optimizer.variables
        ],
    )
    checkpoints = tf.train.CheckpointManager(
        state, str(folder), max_to_keep=2
    )
    checkpoints.restore_or_initialize()
    return checkpoints


def publish(gan: CycleGAN, x: np.ndarray, y: np.ndarray, out: Path) -> None:
    """Save both generators, and a picture of a round trip each way."""
    rows = []
    for name, there, back, image in (
        ("x_to_y", gan.g, gan.f, x),
        ("y_to_x", gan.f, gan.g, y),
    ):
        unfinished = out / "unfinished.keras"
        there.save(unfinished)
        unfinished.replace(out / f"{name}.keras")
        translation = there(image[None])
        rows.append(np.hstack([image, translation[0], back(translation)[0]]))
    to_image(np.vstack(rows)).save(out / f"step-{gan.steps_done:06}.png")


def translate_folder(
    generator: Path, images: Path, out: Path, *, size: int
) -> None:
    """Translate each image, scaled so that its shorter side is `size`."""
    targets: dict[Path, Path] = {}
    for path in find_images(images):
        target = out / path.relative_to(images).with_suffix(".png")
        if target in targets:
            raise InputError(
                f"{targets[target]} and {path} would both be {target}; "
                "rename one"
            )
        if target.exists():
            raise InputError(f"{target} exists already; choose another --out")
        targets[target] = path
    try:
        model = keras.saving.load_model(generator)
    except ValueError as error:
        raise InputError(
            f"{generator} is not a saved generator; "
            "pass the x_to_y.keras or y_to_x.keras of a run"
        ) from error
    for target, path in tqdm(targets.items(), "Translating", unit="image"):
        image = read_image(path)
        width, height = (
            4 * round(side * size / min(image.size) / 4)
            for side in image.size
        )
        translation = model(to_array(image.resize((width, height)))[None])
        target.parent.mkdir(parents=True, exist_ok=True)
        to_image(translation[0]).save(target)
