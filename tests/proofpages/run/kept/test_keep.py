import json
import shutil
import zipfile

import nbclient
import nbformat
import pytest

from blogs import POSTS, Blog, cell, words

KEPT = "tests/records/blog/posts/fit/kept"
MODEL = '''\
import functools

SCALE, UNUSED = 2, 1


def scaled(x):
    """Twice as much."""
    return SCALE * x


def other(x):
    return UNUSED


@functools.cache
def cached():
    return 7


class Net:
    def forward(self):
        return 3

    def draw(self):
        return "line"


def in_worker(x):
    return x + 100
'''
FIT = """
import multiprocessing, random
from dataclasses import dataclass
import numpy as np
import model
from proofpages import keep

@dataclass
class Fit:
    slope: float

OFFSET = 1
model.cached()
open("shared.txt").read()

@keep
def calls(x):
    print("epoch 1")
    display({"text/html": "<b>shown</b>"}, raw=True)
    return Fit(model.scaled(x) if x else model.other(x))

@keep
def by_global():
    return OFFSET

@keep
def by_file():
    return open("data.txt").read()

@keep
def by_shared_file():
    return open("shared.txt").read()

@keep
def by_native_code():
    import sqlite3, subprocess
    return subprocess.run(["cat", "native.txt"], capture_output=True).stdout

@keep
def by_method():
    return model.Net().forward()

@keep
def by_cache():
    return model.cached()

@keep
def by_worker():
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.map(model.in_worker, [1])

@keep
def by_late_import():
    import late
    return late.value()

@keep
def unseeded():
    return np.random.rand()

@keep
def seeded():
    np.random.seed(5)
    return np.random.rand()

np.random.seed(1)
print(calls(5), calls(x=5), by_global(), by_file(), by_shared_file(), by_native_code())
print(by_method(), by_cache(), by_worker(), by_late_import(), unseeded(), seeded())
print(np.random.rand())
"""
HIDDEN = """
@keep
def quiet():
    print("for my eyes only")

quiet()
"""
ALL = {
    *("calls", "by_global", "by_file", "by_shared_file", "by_native_code", "by_method"),
    *("by_cache", "by_worker", "by_late_import", "unseeded", "seeded", "quiet"),
}
DATA = {f"{POSTS}/{name}.txt": name for name in ("data", "shared", "native")}


def results(blog, folder=KEPT):
    return {path.stem for path in (blog.root / folder).rglob("*-*.json")}


def computed(blog):
    """The functions that have been computed in this copy of the blog."""
    return {name.partition("-")[0] for name in results(blog, ".cache/proofpages/kept")}


@pytest.fixture(scope="module")
def accepted(tmp_path_factory):
    blog = Blog(tmp_path_factory.mktemp("kept") / "blog")
    late = "def value():\n    return 8\n\n\ndef spare():\n    return 0\n"
    blog.write({"code/model.py": MODEL, "code/late.py": late, **DATA})
    blog.post("fit", cell(FIT) + cell(HIDDEN, output=False))
    blog.accept()
    return blog


@pytest.fixture
def clone(accepted, tmp_path):
    return accepted.copy(tmp_path / "clone")


def test_each_result_is_stored_once_in_open_formats_without_hidden_output(accepted):
    assert sorted(name.partition("-")[0] for name in results(accepted)) == sorted(ALL)
    shown = {}
    for path in (accepted.root / KEPT).glob("*.npz"):
        with zipfile.ZipFile(path) as archive:
            assert all(name.endswith((".json", ".npy")) for name in archive.namelist())
            shown[path.name.partition("-")[0]] = json.loads(archive.read("shown.json"))
    assert shown["calls"][0] == ["stdout", "epoch 1\n"]
    assert shown["quiet"] == []


def test_another_machine_checks_the_post_without_its_data(clone, tmp_path):
    clone.env["XDG_STATE_HOME"] = str(tmp_path / "other")
    clone.write({f"{POSTS}/data.txt": None, f"{POSTS}/native.txt": None})
    clone.check()
    clone.build()
    assert not computed(clone)
    assert clone.printed("fit")[0].strip() == "epoch 1"
    assert clone.article("fit").count("<b>shown</b>") == 2
    note = words(clone.article("fit"))
    assert "not computed again: 12 results of by_cache()" in note
    assert "not there to be compared" in note
    assert "FileNotFoundError" in clone.check("--all", expect=1).text


def test_comments_docstrings_and_code_that_did_not_run_are_free(clone):
    clone.edit("code/model.py", "Twice as much.", "Other words.")
    clone.edit("code/model.py", "import functools", "# A comment\nimport functools")
    clone.edit("code/model.py", "2, 1", "2, 9").edit("code/model.py", "n UNUSED", "n -UNUSED")
    clone.edit("code/model.py", '"line"', '"dots"\n\n    def more(self):\n        pass')
    clone.edit("code/late.py", "return 0", "return 1")
    clone.edit(f"{POSTS}/fit.md", "@keep\ndef by_global():", '@keep()\ndef by_global():\n    "Doc"')
    clone.build()
    assert not computed(clone)


def test_each_change_computes_only_what_rests_on_it(clone):
    clone.edit("code/model.py", "2, 1", "3, 1").edit("code/model.py", "return 7", "return 70")
    clone.edit("code/late.py", "8", "80").edit(f"{POSTS}/fit.md", "seed(1)", "seed(2)")
    clone.write({f"{POSTS}/shared.txt": "new", f"{POSTS}/native.txt": "new"})
    clone.build()
    first = {"calls", "by_cache", "by_late_import", "unseeded", "by_shared_file", "by_native_code"}
    assert computed(clone) == first
    clone.edit("code/model.py", "return 3", "return 30").edit("code/model.py", "100", "200")
    clone.edit(f"{POSTS}/fit.md", "OFFSET = 1", "OFFSET = 2").write({f"{POSTS}/data.txt": "new"})
    clone.build()
    assert computed(clone) == ALL - {"seeded", "quiet"}
    assert "30 70 [201] 80" in "".join(clone.printed("fit"))


def test_check_refuses_an_outdated_result_and_only_a_good_accept_prunes(clone):
    before = results(clone)
    clone.edit("code/model.py", "SCALE * x", "SCALE * x + 1")
    text = clone.check(expect=1).text
    assert "the kept result of `calls` is outdated: `model.scaled` changed" in text
    assert "run: proofpages accept docs/blog/posts/fit.md" in text
    assert not computed(clone)

    clone.edit(f"{POSTS}/fit.md", "print(by_method()", "print(1 / 0, by_method()")
    clone.accept(expect=1)
    assert results(clone) == before
    (new,) = results(clone, ".cache/proofpages/kept")

    clone.edit(f"{POSTS}/fit.md", "1 / 0, ", "")
    assert "1 unused kept result removed" in clone.accept().text
    assert results(clone) - before == {new}
    assert len(results(clone)) == len(before)


def test_results_follow_a_moved_post_and_go_with_a_deleted_one(clone):
    shutil.move(clone.root / POSTS, clone.root / "moved")
    (clone.root / POSTS).mkdir()
    shutil.move(clone.root / "moved", clone.root / POSTS / "2026")
    clone.write({f"{POSTS}/2026/data.txt": None}).accept()
    assert len(results(clone, "tests/records/blog/posts/2026/fit/kept")) == len(ALL)
    assert not (clone.root / KEPT).parent.exists()
    clone.write({f"{POSTS}/2026/fit.md": None}).accept()
    assert not clone.files("tests/records")


def printed_by(notebook, folder):
    nbclient.execute(notebook, cwd=folder)
    outputs = (output for each in notebook.cells for output in each.get("outputs", []))
    return "".join(output.get("text", "") for output in outputs)


def test_the_download_uses_the_records_results(clone):
    clone.write({f"{POSTS}/data.txt": None}).build()
    (path,) = (clone.root / "site").rglob("*.ipynb")
    assert "Fit(slope=10) Fit(slope=10) 1 data" in printed_by(nbformat.read(path, 4), clone.root)
    assert not computed(clone)


def test_the_download_draws_the_posts_random_numbers_after_importing_rich(blog):
    code = "import random, proofpages, rich.console\nproofpages.keep(lambda: random.random())()"
    blog.post("fit", cell(code)).build()
    before = results(blog, ".cache/proofpages/kept")
    (path,) = (blog.root / "site").rglob("*.ipynb")
    printed_by(nbformat.read(path, 4), blog.root)
    assert results(blog, ".cache/proofpages/kept") == before


def test_plain_jupyter_needs_no_project(tmp_path):
    code = """
from proofpages import keep

@keep
def read():
    with open("calls.log", "a") as log:
        log.write("x")
    print("reading")
    return open("data.txt").read()

print(read())
"""
    for data, calls in (("one", "x"), ("one", "x"), ("two", "xx")):
        (tmp_path / "data.txt").write_text(data)
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)])
        assert printed_by(notebook, tmp_path) == f"reading\n{data}\n"
        assert (tmp_path / "calls.log").read_text() == calls


REFUSED = {
    "@keep\ndef f(): return {'a': [object()]}\nf()": "at result['a'][0], which cannot be kept",
    "@keep\ndef f(x): x.append(1)\nf([])": "`f` changed its argument `x` in place",
    "log = []\n@keep\ndef f(): log.append(1)\nf()": "`f` changed `log` in place",
    "g = (n for n in [1])\n@keep\ndef f(): return next(g)\nf()": (
        "`f` uses an object of type `generator` in `g`"
    ),
    "import os\n@keep(limit_mb=0.1)\ndef f(): return os.urandom(200_000)\nf()": (
        "takes 0.2 MB, and the limit is 0.1 MB"
    ),
    "@keep\ndef f(): open('out.txt', 'w').write('1')\nf()\nopen('out.txt').read()": (
        "uses docs/blog/posts/out.txt, which `f` writes only"
    ),
    "import secrets\n@keep\ndef f(x): return 1\nf(secrets.token_hex())": (
        "`f` would be computed again in every run"
    ),
}


def test_what_cannot_be_kept_gets_a_message(blog):
    for number, code in enumerate(REFUSED):
        blog.post(f"p{number}", cell(f"from proofpages import keep\n{code}"))
    text = blog.accept(expect=1).text
    for message in REFUSED.values():
        assert message in text
    assert not blog.files("tests/records")


def test_a_raised_limit_computes_nothing_again(blog):
    code = "import os, proofpages\n@proofpages.keep(limit_mb=0.1)\ndef f():\n"
    blog.post("fit", cell(code + "    return os.urandom(200_000)\nlen(f())"))
    assert "write @keep(limit_mb=1)" in blog.accept(expect=1).text
    computed_first = results(blog, ".cache/proofpages/kept")
    blog.edit(f"{POSTS}/fit.md", "0.1", "1").accept()
    assert results(blog) == computed_first


def test_a_library_that_only_the_function_imports_counts_as_seeded_like_any_other(blog):
    pytest.importorskip("torch")
    code = "import proofpages\n@proofpages.keep\ndef f():\n    import torch\n"
    blog.post("fit", cell(code + "    return torch.rand(1).item()\n") + cell("f()")).build()
    blog.edit(f"{POSTS}/fit.md", "\nf()", "\nimport torch\nf()").build()
    assert len(results(blog, ".cache/proofpages/kept")) == 1
    blog.edit(f"{POSTS}/fit.md", "\nf()", "\ntorch.manual_seed(5)\nf()").build()
    assert len(results(blog, ".cache/proofpages/kept")) == 2


def test_quartos_cache_option_points_to_keep(blog):
    blog.post("cell", cell("1", cache=True, eval=False)).post("off", "", execute={"cache": False})
    blog.post("front", "", execute={"cache": True}).post("top", "", cache=True)
    text = blog.build().text
    assert "`cache` has no effect here (and in 2 more places)" in text
    assert "@proofpages.keep" in text


def test_secrets_stay_out_of_the_record_and_still_count_for_their_owner(blog):
    code = """
    import os
    from proofpages import keep
    password = open("../../../secret.txt").read()

    @keep
    def fetch():
        import local
        print(os.environ["API_TOKEN"])
        return len(password) + local.NUMBER

    fetch()
    """
    blog.env |= {"API_TOKEN": "s3cr3t-value", "PROOFPAGES_FORK": "0", "PROOFPAGES_TRACE": "0"}
    blog.write({"secret.txt": "abc", "code/local.py": "NUMBER = 1", ".gitignore": "local.py"})
    blog.post("fit", cell(code)).accept()
    (entry,) = (blog.root / KEPT).glob("*.json")
    assert "password" not in entry.read_text()
    assert "local.py" not in entry.read_text()
    assert b"s3cr3t" not in zipfile.ZipFile(entry.with_suffix(".npz")).read("shown.json")
    assert "outdated: code/local.py" in blog.edit("code/local.py", "1", "2").check(expect=1).text
    assert "`password` changed" in blog.write({"secret.txt": "abcd"}).check(expect=1).text


def test_a_pytorch_training_with_a_figure_and_rounded_arguments(blog):
    pytest.importorskip("torch")
    code = """
    import matplotlib.pyplot as plt, numpy as np, torch
    from torch import nn
    from proofpages import keep

    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.layers = nn.Sequential(nn.Linear(50, 4), nn.BatchNorm1d(4))

        def forward(self, x):
            return self.layers(x)

    data = np.random.default_rng(0).standard_normal((50, 50))
    x, teacher = np.tanh(data @ data), Net().eval()

    @keep
    def train(x, teacher):
        net, x = Net(), torch.tensor(x).float()
        optimizer, losses = torch.optim.SGD(net.parameters(), 0.1), []
        for _ in range(5):
            loss = (net(x) - teacher(x).detach()).square().mean()
            loss.backward()
            optimizer.step()
            losses.append(loss.item())
        plt.plot(losses)
        return net.state_dict(), torch.ones(1, dtype=torch.bfloat16)

    weights, half = train(x, teacher)
    print(Net().load_state_dict(weights), half, torch.randint(1000, (1,)))
    """
    blog.post("fit", cell(code)).accept()
    blog.check()
    blog.build()
    assert len(results(blog, ".cache/proofpages/kept")) == 1
    assert "All keys matched successfully> tensor([1.], dtype=torch.bf" in blog.printed("fit")[0]
    assert blog.article("fit").count("<img") == 1


def test_keras_as_an_argument_a_result_and_a_compiled_step(blog):
    code = """
    import keras, numpy as np, tensorflow as tf
    from proofpages import keep

    def build():
        return keras.Sequential([keras.Input((2,)), keras.layers.Dense(2, "relu")])

    @tf.function
    def shifted(x):
        return x + 1

    keras.utils.set_random_seed(0)
    teacher, x = build(), np.ones((4, 2), "float32")
    shifted(x)

    @keep
    def train(teacher):
        model = build()
        model.compile("sgd", "mse")
        history = model.fit(x, teacher.predict(x, verbose=0), verbose=0).history
        return model.get_weights(), history, shifted(x)

    weights, history, tensor = train(teacher)
    print(build().name, list(history), tensor.numpy().max())
    """
    blog.post("fit", cell(code))
    blog.post("model", cell(code.replace("model.get_weights()", "model")))
    assert "Return model.get_weights()" in blog.accept(expect=1).text
    assert len(results(blog)) == 1
    assert "sequential_1 ['loss'] 2.0" in blog.read("tests/records/blog/posts/fit/record.json")
    blog.edit(f"{POSTS}/fit.md", "x + 1", "x + 2")
    assert "outdated: `shifted` changed" in blog.check("fit", expect=1).text
