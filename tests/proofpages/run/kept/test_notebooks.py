"""Kept functions as authors write them around real libraries, many in one plain Jupyter kernel."""

import shutil
from importlib.util import find_spec

import nbclient
import nbformat
import pytest

from run.kept.old_result import OLD_FIT, OLD_RESULT

# A case is a cell, and what it says: for each `use`, whether that computed; or else its error.
START = """
import copy, pathlib
from proofpages import keep

def use(function, *arguments):
    before = set(pathlib.Path(".cache").rglob("*.npz"))
    function(*arguments)
    print("<reused>" if set(pathlib.Path(".cache").rglob("*.npz")) == before else "<computed>")
"""
CHANGED, SAME = "<computed><computed>", "<computed><reused>"
PYTHON = {
    "pair = [lambda x: x, lambda x: -x]\n@keep\ndef apply(f): return f(1)\n"
    "use(apply, pair[0]); use(apply, pair[1]); use(apply, pair[0])": CHANGED + "<reused>",
    "import argparse\n@keep\ndef load(options): return options.data_version\n"
    "for n in (1, 2): use(load, argparse.Namespace(data_version=n))": CHANGED,
    "from tqdm import tqdm\n@keep\ndef steps(): return list(bar)\n"
    "for n in (1, 2): bar = tqdm(range(n)); use(steps)": CHANGED,
    "class Net:\n def fit(self): return list(tqdm(range(2)))\n def plot(self): pass\n"
    "@keep\ndef with_bar(): return Net().fit()\n"
    "use(with_bar); Net.plot = lambda self: 1; use(with_bar)": SAME,
    "import os, matplotlib\n@keep\ndef untidy():\n"
    " os.chdir('..'); matplotlib.rcParams['font.size'] = 3\n"
    "here = os.getcwd(); untidy()\n"
    "print(f\"<{os.getcwd() == here} {matplotlib.rcParams['font.size']}>\")": "<True 10.0>",
    "class Run:\n def __init__(self): self.losses = [1]\nkeep(lambda: Run())()": "such as .losses",
    "@keep\ndef read(n, lines): pass\nread(1, (x for x in []))": "in its argument `lines`",
    "load()": "load(): missing a required argument: 'options'",
}
SKLEARN = {
    "import numpy as np, scipy.stats\nfrom sklearn.base import clone\n"
    "from sklearn.model_selection import cross_val_score\n"
    "from sklearn.neighbors import KNeighborsClassifier\n"
    "X, y, knn = np.arange(12.0).reshape(6, 2), [0, 1] * 3, KNeighborsClassifier(1)\n"
    "class Study:\n def run(self): return cross_val_score(knn, X, y, cv=2)\n def plot(self): pass\n"
    "@keep\ndef study(): return Study().run()\n"
    "use(study); Study.plot = lambda self: 1; use(study)": SAME,
    "fitted = clone(knn).fit(X, y)\n@keep\ndef predict(): return fitted.predict(X)\n"
    "use(predict); fitted.predict(X); use(predict)": SAME,
    "from sklearn.feature_extraction.text import CountVectorizer\n"
    "@keep\ndef count(words): return words.transform(['aa'])\n"
    "models = [CountVectorizer(stop_words=['bb']).fit(['aa']) for _ in range(2)]\n"
    "for model in models: use(count, model)": SAME,
    "prior = scipy.stats.norm()\n@keep\ndef draw(): return prior.rvs(random_state=0)\n"
    "use(draw); np.random.rand(); use(draw)": SAME,
    "@keep\ndef unseeded(): return prior.rvs()\n"
    "use(unseeded); np.random.rand(); use(unseeded)": CHANGED,
    "keep(lambda: knn.fit(X, y).classes_)()": "Fit sklearn.base.clone() of it",
    "keep(lambda: clone(knn))()": "Return its predictions",
    "keep(lambda: scipy.stats.ttest_ind(*X.T))()": "Return tuple() of it",
}
TORCH = {
    "import torch\nfrom torch import nn\nbase = nn.Linear(2, 1)\n"
    "@keep\ndef tune(model): return copy.deepcopy(model).state_dict()\n"
    "use(tune, base); base.bias.requires_grad = False; use(tune, base)": CHANGED,
    "for _ in range(2): use(tune, nn.DataParallel(nn.Linear(2, 1)))": CHANGED,
    "@keep\ndef third(): return torch.ones(1) / 3\n"
    "use(third); torch.set_default_dtype(torch.float64); use(third)": CHANGED,
    "@keep\ndef train(epochs, model): model.weight.data += 1\ntrain(1, base)": (
        "changed its argument `model` in place, which would not happen when its result is reused\n"
        "Make the model and its optimizer inside the function"
    ),
}
KERAS = {
    # Nothing has given TensorFlow a seed yet, as a post's kernel would have.
    "import keras, tensorflow as tf\n@keep\ndef draw(): return keras.random.normal([1])\n"
    "keras.random.normal([1]); use(draw); keras.random.normal([1]); use(draw)": CHANGED,
    "@keep\ndef seeded(): keras.utils.set_random_seed(1); return keras.random.normal([1])\n"
    "use(seeded); keras.random.normal([1]); use(seeded)": SAME,
    "@keep\ndef penalty(model): return model.layers[0].kernel_regularizer.l2\n"
    "for l2 in (0.1, 0.2, 0.1):\n"
    " layer = keras.layers.Dense(1, kernel_regularizer=keras.regularizers.L2(l2))\n"
    " use(penalty, keras.Sequential([layer]))": CHANGED + "<reused>",
    "data = tf.data.Dataset.range(2)\nkeep(lambda: len(data))()": "in `data`, whose changes cannot",
}
JAX = {
    "import jax, jax.numpy as jnp\n@keep\ndef arrays(key):\n"
    " return jax.random.split(key)[0], jnp.ones(1, jnp.bfloat16)\n"
    "key, half = arrays(jax.random.key(0))\n"
    "print(f'<{key == jax.random.split(jax.random.key(0))[0]} {half.dtype}>')": "<True bfloat16>",
    "def loss(a, b): return a * b * b\n@keep\ndef slope(f): return f(1.0, 3.0)\n"
    "for n in (0, 1, 0): use(slope, jax.jit(jax.grad(loss, n)))": CHANGED + "<reused>",
    "from flax import linen\n@keep\ndef width(model): return model.features\n"
    "for n in (1, 2, 1): use(width, linen.Dense(n))": CHANGED + "<reused>",
    "@keep\ndef third(): return jnp.ones(1) / 3\n"
    "use(third); jax.config.update('jax_enable_x64', True); use(third)": CHANGED,
}


def said_by(cells, folder):
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    nbclient.execute(notebook, cwd=folder, allow_errors=True)
    for each in notebook.cells:
        printed = "".join(o.text for o in each.outputs if o.get("name") == "stdout")
        errors = "".join(output.get("evalue", "") for output in each.outputs)
        yield printed.replace("\n", "") + errors


LIBRARIES = {"tqdm": PYTHON, "sklearn": SKLEARN, "torch": TORCH, "keras": KERAS, "flax": JAX}


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_result_is_computed_again_only_after_a_change_that_matters(library, tmp_path):
    if not find_spec(library):
        pytest.skip(f"{library} is not installed")
    cases = LIBRARIES[library]
    _, *answers = said_by([START, *cases], tmp_path)
    for (code, expected), said in zip(cases.items(), answers, strict=True):
        assert said == expected if expected.startswith("<") else expected in said, (code, said)


FORMAT_1 = f"""{OLD_FIT}
use(fit, argparse.Namespace(data_version=21))
print(fit(argparse.Namespace(data_version=21)))
random.seed(1)
use(fit, argparse.Namespace(data_version=21))
"""


def test_a_result_of_format_1_holds_until_something_changes(tmp_path):
    shutil.copytree(OLD_RESULT, tmp_path / "tests/records/old/kept")
    _, said = said_by([START, FORMAT_1], tmp_path)
    assert said == "fitting<reused>fitting(42, 0.8444218515250481)fitting<computed>"
