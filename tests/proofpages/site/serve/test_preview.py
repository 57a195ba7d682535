"""Previews from the edited cell, under a real server."""

import re
import time
from html import unescape
from importlib.util import find_spec
from types import SimpleNamespace

import psutil
import pytest

from blogs import POSTS, Blog, cell, notebook
from servers import serving

PREVIEW = "<b>Preview.</b>"


class Training:
    """A cell that notes each kernel that runs it, and then waits for as long as it is held."""

    def __init__(self, folder):
        self.log, self.hold = folder / "trained", folder / "hold"
        self.log.touch()
        # Asked in a way that makes it no input, so that holding a run outdates nothing.
        self.code = (
            "import os, posix, time\n"
            f"with open({str(self.log)!r}, 'a') as log: print(os.getpid(), file=log)\n"
            f"while posix.access({str(self.hold)!r}, os.F_OK): time.sleep(0.02)\n"
        )

    @property
    def kernels(self):
        return [int(pid) for pid in self.log.read_text().split()]


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def printed(page):
    return [unescape(text) for text in re.findall(r"(?s)<samp>(.*?)</samp>", page)]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    blog = Blog(tmp_path_factory.mktemp("preview") / "blog").post("other", "Calm.")
    with serving(blog) as server:
        server.shows("other", "Calm.")
        server.blog = blog
        yield server
    assert "Traceback (most recent call last):\n  File" not in server.log.read_text()


@pytest.fixture
def post(server, request, tmp_path):
    """A new post on the one server."""
    name = re.sub(r"\W", "", request.node.name)[-40:].strip("_")
    path, training = f"{POSTS}/{name}.md", Training(tmp_path)

    def settled(text):
        until(lambda: not re.search(f"{PREVIEW}|Running…", server.shows(name, text)))
        return server.shows(name, text)

    yield SimpleNamespace(
        name=name,
        training=training,
        write=lambda *cells: server.blog.post(name, "".join(map(cell, cells))),
        edit=lambda old, new: server.blog.edit(path, old, new),
        shows=lambda text: server.shows(name, text),
        settled=settled,
    )
    training.hold.unlink(missing_ok=True)
    (server.blog.root / path).unlink(missing_ok=True)


def test_an_edit_runs_from_its_cell_with_names_and_generators_put_back(post):
    first = "import random, numpy as np\nrng = np.random.default_rng(1)\nn = 1\nrandom.random();"
    last = "n += 1\nprint('v1', n, random.random(), np.random.rand(), rng.random(), 'new' in dir())"
    post.write(post.training.code + first, last + "\nnew = 1")
    before = printed(post.settled("<samp>v1"))[-1]
    post.training.hold.touch()
    for old, new in (("v1", "v2"), ("v2", "v3")):
        post.edit(f"'{old}'", f"'{new}'")
        page = post.shows(f"<samp>{new}")
        assert printed(page)[-1] == before.replace("v1", new)
        assert PREVIEW in page
        assert "Download notebook" not in page
        # The clean run starts, and is held. The next preview does not wait for it.
        until(lambda: len(post.training.kernels) == int(new[1]))  # noqa: B023
    post.training.hold.unlink()
    assert printed(post.settled("<samp>v3"))[-1] == before.replace("v1", "v3")
    until(lambda: [psutil.pid_exists(pid) for pid in post.training.kernels] == [False, False, True])


def test_a_clean_run_replaces_a_wrong_preview_which_nothing_stores(post, server):
    post.write(post.training.code + "seen = []", "seen.append(1)\nprint('v1', len(seen))")
    post.settled("<samp>v1 1")
    post.training.hold.touch()
    post.edit("'v1'", "'v2'")
    assert PREVIEW in post.shows("<samp>v2 2")
    assert not any(
        b"v2 2" in entry for entry in server.blog.files(".cache/proofpages/runs").values()
    )
    post.training.hold.unlink()
    post.settled("<samp>v2 1")
    assert server.blog.build().ran == []
    assert server.blog.printed(post.name) == ["v2 1"]
    assert "pp-panel" not in server.blog.page(post.name)


def test_a_failed_or_endless_last_cell_costs_no_retraining(post):
    post.write(post.training.code + "score = 6", "print(scor * 7)")
    post.shows("NameError")
    post.training.hold.touch()
    post.edit("print(scor * 7)", "score = 0\nwhile True: time.sleep(0.01)")
    post.shows("Running…")
    post.edit("score = 0\nwhile True: time.sleep(0.01)", "print(score * 7)")
    assert PREVIEW in post.shows("<samp>42</samp>")


def test_an_edit_below_the_running_cell_lets_it_run_on(post):
    post.training.hold.touch()
    post.write(post.training.code, "print('v' + '1')")
    post.shows("Running…")
    until(lambda: post.training.kernels)
    post.edit("'1'", "'2 again'")
    post.shows("2 again")
    post.training.hold.unlink()
    assert PREVIEW not in post.shows("<samp>v2 again")
    assert len(post.training.kernels) == 1


def test_a_kept_function_is_computed_once_for_a_preview_and_its_clean_run(post):
    kept = "import proofpages\n@proofpages.keep\ndef fit(n):\n    return n, os.getpid()"
    post.write(post.training.code, kept, "print('fit', *fit(1))")
    post.settled("<samp>fit 1")
    post.edit("fit(1)", "fit(2)")
    page = post.shows("<samp>fit 2")
    assert PREVIEW in page
    assert printed(post.settled("<samp>fit 2")) == printed(page)
    assert len(post.training.kernels) == 2


def test_a_preview_takes_the_record_of_a_kept_function_whose_cell_hides_output(blog, tmp_path):
    kept = "import proofpages\n@proofpages.keep\ndef fit():\n    print('noise')\n    return 7"
    cells = cell(kept), cell("n = fit() + 1", output=False), cell("print('is', n)")
    blog.post("a", "".join(cells)).accept()
    clone = blog.copy(tmp_path / "clone")
    with serving(clone.edit(f"{POSTS}/a.md", "+ 1", "+ 2")) as server:
        server.shows("a", "<samp>is 9")
        clone.edit(f"{POSTS}/a.md", "+ 2", "+ 3")
        assert PREVIEW in server.shows("a", "<samp>is 10")
    assert not clone.files(".cache/proofpages/kept")


def test_without_forking_a_library_that_the_edited_cell_imports_starts_afresh(blog):
    blog.env["PROOFPAGES_FORK"] = "0"
    last = "import numpy, matplotlib as mpl\n"
    last += "print('v1', numpy.random.rand(), mpl.rcParams['font.size'])\nmpl.rc('font', size=3)"
    with serving(blog.post("a", cell("n = 1") + cell(last))) as server:
        before = printed(server.shows("a", "<samp>v1"))[-1]
        blog.edit(f"{POSTS}/a.md", "'v1'", "'v2'")
        page = server.shows("a", "<samp>v2")
    assert PREVIEW in page
    assert printed(page)[-1] == before.replace("v1", "v2")


def test_changed_data_runs_from_the_cell_that_read_it(post, server):
    server.blog.write({"data/first.txt": "a", "data/last.txt": "x"})
    read = "open('../../../data/{}.txt').read()".format
    post.write(f"{post.training.code}a = {read('first')}", f"print(a + {read('last')})")
    post.settled("<samp>ax")
    post.training.hold.touch()
    server.blog.write({"data/last.txt": "y"})
    assert PREVIEW in post.shows("<samp>ay")
    post.training.hold.unlink()
    server.blog.write({"data/first.txt": "b"})
    assert PREVIEW not in post.shows("<samp>by")


def test_a_run_is_cancelled_when_a_file_that_it_read_changes(post, server):
    server.blog.write({"data/wait.txt": "1000"})
    code = "seconds = int(open('../../../data/wait.txt').read())\n"
    post.write(f"{code}{post.training.code}time.sleep(seconds)\nprint('waited', seconds)")
    until(lambda: post.training.kernels)
    server.blog.write({"data/wait.txt": "0"})
    assert PREVIEW not in post.shows("<samp>waited 0")


def test_a_run_that_checkpoints_may_have_changed_is_not_trusted(post, tmp_path):
    """A plain kernel closes the file, and so writes it, when its name is taken away."""
    name = repr(str(tmp_path / "note"))
    post.write(
        f"f = open({name}, 'w')\nf.write('saved');", f"del f\nprint('<', open({name}).read())"
    )
    assert printed(post.settled("<samp>&lt;")) == ["< saved"]


def test_an_idle_kernel_gives_up_what_the_clean_run_needs(post, tmp_path):
    lock = f"import fcntl\nlock = open({str(tmp_path / 'lock')!r}, 'w')\n"
    post.write(lock + "fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)", "print('v' + '1')")
    post.settled("<samp>v1")
    post.edit("'1'", "'2'")
    assert PREVIEW in post.shows("<samp>v2")
    assert "pp-problem" not in post.settled("<samp>v2")


def test_one_kernel_stays_alive_and_a_notebook_has_previews_too(post, server):
    post.write(post.training.code + "print('first')")
    post.settled("<samp>first")
    front = ("raw", "---\ntitle: Book\ndate: 2026-01-05\n---")
    for word in ("one", "two"):
        cells = ("code", "n = 1"), ("code", f"print({word!r}, n)")
        server.blog.write({f"{POSTS}/book.ipynb": notebook(front, *cells)})
        page = server.shows("book", f"<samp>{word} 1")
    assert "Run from cell 3." in page
    assert not psutil.pid_exists(post.training.kernels[0])
    server.blog.write({f"{POSTS}/book.ipynb": None})


def test_a_kernel_over_the_memory_limit_is_not_kept(blog, tmp_path):
    training = Training(tmp_path)
    blog.env["PROOFPAGES_PREVIEW_MB"] = "200"
    blog.post("a", cell(training.code + "big = b'x' * 250_000_000") + cell("print('v' + '1')"))
    with serving(blog) as server:
        server.shows("a", "<samp>v1")
        assert not psutil.pid_exists(training.kernels[0])
        blog.edit(f"{POSTS}/a.md", "'1'", "'2'")
        assert PREVIEW not in server.shows("a", "<samp>v2")
    assert "are over PROOFPAGES_PREVIEW_MB" in server.log.read_text()


@pytest.mark.parametrize(
    ("imports", "draws"),
    [
        ("import torch\ng = torch.Generator()", "torch.rand(1), torch.rand(1, generator=g)"),
        (
            "import tensorflow as tf, keras, matplotlib as mpl\n"
            "g = tf.random.Generator.from_seed(1)"
            "\nkeras.random.normal([1]); tf.random.normal([1]);",
            "tf.random.normal([1]), g.normal([1]), keras.random.normal([1]), "
            "keras.initializers.RandomNormal()([1]), mpl.rcParams['font.size'], "
            "keras.layers.Dense(1).name",
        ),
    ],
    ids=["torch", "tensorflow"],
)
def test_frameworks_draw_the_same_numbers_again(post, imports, draws):
    if not find_spec(imports.split()[1]):
        pytest.skip("PyTorch is not installed")
    restyle = "\nmpl.rcParams['font.size'] = 3" * ("mpl" in imports)
    post.write(imports, f"print('v1', {draws}){restyle}")
    before = printed(post.settled("<samp>v1"))[-1]
    post.edit("'v1'", "'v2'")
    page = post.shows("<samp>v2")
    assert PREVIEW in page
    assert printed(page)[-1] == before.replace("v1", "v2")
