import os
import subprocess
import sys
from pathlib import Path

import keras
import numpy as np
import pytest
from PIL import Image

import cyclegan
from cyclegan.__main__ import main
from cyclegan.folders import Crops, read_image, to_array, to_image
from cyclegan.generator import build_generator
from cyclegan.shapes import add_stripes, draw_plain

TRAIN = "train plain striped --out run --size 16 --filters 2 --blocks 0"


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, scenes in (("plain", draw_plain(2, 0)), ("striped", add_stripes(draw_plain(2, 1)))):
        Path(name).mkdir()
        for index, scene in enumerate(scenes):
            to_image(scene).save(f"{name}/{index}.png")


def test_training_saves_and_resumes(capsys):
    assert main(f"{TRAIN} --steps 3 --save-every 2".split()) == 0
    assert "3/3" in capsys.readouterr().err
    trained = keras.saving.load_model("run/x_to_y.keras").get_weights()

    # With a rate this small, the weights can only have come from the checkpoint.
    assert main(f"{TRAIN} --steps 4 --save-every 1 --seed 1 --learning-rate 1e-12".split()) == 0
    resumed = keras.saving.load_model("run/x_to_y.keras").get_weights()
    for before, after in zip(trained, resumed, strict=True):
        np.testing.assert_allclose(before, after, atol=1e-8)
    samples = sorted(Path("run").glob("*.png"))
    assert [path.stem for path in samples] == ["step-000002", "step-000003", "step-000004"]
    assert read_image(samples[0]).size == (48, 32)
    assert Path("run/y_to_x.keras").exists()

    assert main(f"{TRAIN} --filters 3".split()) == 2
    assert "holds a run with --filters 2 --blocks 0" in capsys.readouterr().err


def test_translating_keeps_names_and_proportions(capsys):
    model = build_generator(num_filters=2, num_blocks=0)
    model.save("g.keras")
    Path("plain/more").mkdir()
    Image.new("L", (101, 50)).save("plain/more/wide.JPG")
    Path("plain/._0.png").write_text("what macOS leaves on a memory stick")
    command = ["translate", "g.keras", "plain", "--out", "new", "--size", "32"]
    assert main(command) == 0
    assert read_image(Path("new/more/wide.png")).size == (64, 32)
    expected = model(to_array(read_image(Path("plain/0.png")))[None])[0]
    np.testing.assert_allclose(to_array(read_image(Path("new/0.png"))), expected, atol=0.004)

    assert main(command) == 2
    assert "exists already" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train plain missing --out run", "missing is not a folder"),
        ("train plain empty --out run", "empty holds no images"),
        ("train plain broken --out run", "cut.png cannot be read"),
        ("train plain deep --out run", "more than 8 bits"),
        ("train plain striped --out plain", "plain holds other files"),
        ("translate missing.keras plain --out run", "is not a saved generator"),
        ("translate g.keras twins --out run", "would both be"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(capsys, command, message):
    for name in ("empty", "broken", "deep", "twins"):
        Path(name).mkdir()
    Path("broken/cut.png").write_bytes(Path("plain/0.png").read_bytes()[:80])
    Image.new("I;16", (16, 16)).save("deep/scan.png")
    for name in ("a.png", "a.jpg"):
        Image.new("RGB", (16, 16)).save(f"twins/{name}")
    assert main(command.split()) == 2
    assert message in capsys.readouterr().err
    assert not Path("run").exists()


@pytest.mark.parametrize("option", ["--size 30", "--steps 0", "--learning-rate nan"])
def test_bad_option_is_refused(capsys, option):
    with pytest.raises(SystemExit, match="2"):
        main(f"{TRAIN} {option}".split())
    assert f"{option.split()[0]}: must be" in capsys.readouterr().err


def test_runs_as_a_module():
    environment = os.environ | {"PYTHONPATH": str(Path(cyclegan.__file__).parents[1])}
    command = [sys.executable, "-m", "cyclegan", "train", "--help"]
    assert "--save-every" in subprocess.check_output(command, env=environment, text=True)


def test_a_photo_taken_sideways_is_turned_upright():
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (40, 20)).save("photo.jpg", exif=exif)
    assert read_image(Path("photo.jpg")).size == (20, 40)


def test_crops_differ_from_one_reading_to_the_next():
    crops = Crops(Path("plain"), 32, np.random.default_rng(0))
    readings = np.stack([crops[0] for _ in range(8)])
    assert readings.shape == (8, 32, 32, 3)
    assert np.abs(readings).max() <= 1
    assert len(np.unique(readings, axis=0)) > 4
