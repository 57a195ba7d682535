"""Kernels: isolated, the same forked or fresh, and never stuck."""

import json
import os
import random
import signal
import sys
import time
from contextlib import suppress

import psutil
import pytest

from blogs import POSTS, cell, notebook, words

FRONT = ("raw", "---\ntitle: Book\ndate: 2026-01-05\n---")


def until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return value


def alive(processes):
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            found += [process] if process.status() != psutil.STATUS_ZOMBIE else []
    return found


def test_each_post_has_a_fresh_real_kernel(blog):
    blog.post("a", cell("import json, numpy; json.mark = numpy.mark = secret = 1"))
    body = cell("""
        import asyncio, json, numpy, os
        await asyncio.sleep(0)
        print(hasattr(json, "mark"), hasattr(numpy, "mark"), "secret" in dir())
        print(type(get_ipython()).__name__, os.path.basename(os.getcwd()))
    """)
    blog.post("b", body + cell("%who_ls module") + cell("!echo shell") + cell("display(7)"))
    blog.env["PROOFPAGES_JOBS"] = "1"
    blog.build()
    assert blog.printed("b") == [
        "False False False\nZMQInteractiveShell posts",
        "['asyncio', 'json', 'numpy', 'os']",
        "shell",
        "7",
    ]


def test_random_numbers_start_from_seed_0(blog):
    blog.post("a", cell("import random; random.random()") + cell("random.random()")).build()
    expected = random.Random(0)
    assert blog.printed("a") == [repr(expected.random()), repr(expected.random())]


def test_a_post_runs_once_however_many_lists_show_it(blog, tmp_path):
    count = cell(f"print('x', file=open({str(tmp_path / 'runs')!r}, 'a'), flush=True); 6 * 7")
    blog.post("a", count + "<!-- more -->\n\nRest.", categories=["One", "Two"], tags=["t"])
    blog.build()
    assert (tmp_path / "runs").read_text() == "x\n"
    assert "<samp>42</samp>" in blog.read("site/blog/category/two/index.html")


def test_forked_and_fresh_kernels_agree(blog):
    body = cell("""
        import os, random
        print(random.random(), list({"a", "b", "c", "d"}), os.environ.get("KERAS_BACKEND"))
        import rich.console  # Keras imports it too.
        import keras, numpy, tensorflow as tf
        import matplotlib.pyplot as plt
        print(random.random(), numpy.random.rand(), float(tf.random.normal(())))
        print(float(keras.layers.Dense(1)(numpy.ones((1, 2)))[0, 0]))
        plt.plot([1, 3]);
    """)
    blog.post("a", body).build()
    forked = blog.article("a")
    assert len(blog.printed("a")) == 1, "start-up noise"
    blog.env["PROOFPAGES_FORK"] = "0"
    blog.write(dict.fromkeys(blog.files(".cache/proofpages/runs")))
    assert blog.build().ran == ["a"]
    assert blog.article("a") == forked


@pytest.mark.parametrize(
    "setting",
    [
        "os.environ['OTHER'] = os.environ['OPENBLAS_NUM_THREADS'] = '1'",
        "os.environ['OPENBLAS_NUM_THREADS'] = '1'",
        "getattr(os, 'envi' + 'ron').__setitem__('OPENBLAS_NUM_THREADS', '1')",
        "import settings",
        "%env OPENBLAS_NUM_THREADS=1",
    ],
)
def test_a_variable_set_before_an_import_reaches_it(blog, setting):
    blog.write({"code/settings.py": "import os\nos.environ.setdefault('MPLBACKEND', 'x')\n"
                "os.environ['OPENBLAS_NUM_THREADS'] = '1'\n"})  # fmt: skip
    # Python imports this one by itself, so it can see NumPy come in, warm or not.
    spy = (
        "import os, sys\n"
        "def spy(event, args):\n"
        "    if event == 'import' and args[0].startswith('numpy.'):\n"
        "        sys.__dict__.setdefault('saw', os.environb.get(b'OPENBLAS_NUM_THREADS'))\n"
        "sys.addaudithook(spy)\n"
    )
    blog.write({"code/sitecustomize.py": spy})
    blog.post("a", cell(f"import os, sys\n{setting}", output=False) + cell("import numpy\nsys.saw"))
    blog.build()
    assert blog.printed("a") == ["b'1'"]


def test_a_notebook_in_a_folder_uses_what_lies_beside_it(blog):
    code = "import helper\nprint(helper.total(open('table.csv')))"
    spec = {"name": "my-conda-env", "language": "python", "display_name": "Mine"}
    blog.write(
        {
            f"{POSTS}/sub/book.ipynb": notebook(FRONT, ("code", code), kernelspec=spec),
            f"{POSTS}/sub/helper.py": "# %%\nprint('hello')\ntotal = lambda f: sum(map(int, f))\n",
            f"{POSTS}/sub/table.csv": "1\n2\n",
        }
    )
    assert "hello" not in blog.build().text
    assert blog.printed("book") == ["hello\n3"]
    assert not [name for name in blog.files("site") if "helper/" in name]


def test_native_and_worker_output_is_published(blog):
    body = cell("""
        import ctypes, multiprocessing, subprocess, sys
        ctypes.CDLL(None).puts(b"from C")
    """) + cell("""
        worker = multiprocessing.get_context("fork").Process(target=print, args=["from a worker"])
        worker.start(); worker.join()
        subprocess.run(["echo", "from a program"], stdout=sys.stdout);
    """, warning=False)  # fmt: skip
    blog.post("a", body).build()
    assert blog.printed("a")[-2:] == ["from C", "from a worker\nfrom a program"]


def install_kernel(blog, name, argv, language, **more):
    spec = {"argv": argv, "language": language, "display_name": name, **more}
    blog.write({f".jupyter/kernels/{name}/kernel.json": json.dumps(spec)})
    blog.env["JUPYTER_PATH"] = str(blog.root / ".jupyter")


def test_bash_runs_through_its_kernelspec(blog):
    argv = [sys.executable, "-m", "bash_kernel", "-f", "{connection_file}"]
    install_kernel(blog, "bash", argv, "bash")
    blog.write({"data/n.txt": "41\n"})
    body = cell("n=$(cat ../../../data/n.txt)", "bash") + cell("echo $((n + 1))", "bash")
    blog.post("a", body + 'It is `{bash} echo $n`. [Many]{claim="((n > 0))"}').build()
    assert blog.printed("a") == ["42"]
    assert "It is 41. Many" in words(blog.article("a"))
    blog.write({"data/n.txt": "1\n"}).build()
    assert blog.printed("a") == ["2"]
    assert "this claim is false" in blog.write({"data/n.txt": "0\n"}).build(expect=1).text


def test_a_kernel_may_come_from_any_provisioner(blog):
    provisioner = (
        "from jupyter_client.provisioning import LocalProvisioner\n"
        "class Far(LocalProvisioner):\n"
        "    async def launch_kernel(self, cmd, **options):\n"
        "        options['env']['WHERE'] = 'far away'\n"
        "        return await super().launch_kernel(cmd, **options)\n"
    )
    blog.write(
        {
            ".lib/far.py": provisioner,
            ".lib/far-1.0.dist-info/METADATA": "Name: far\nVersion: 1.0\n",
            ".lib/far-1.0.dist-info/entry_points.txt": (
                "[jupyter_client.kernel_provisioners]\nfar = far:Far\n"
            ),
        }
    )
    blog.env["PYTHONPATH"] = str(blog.root / ".lib")
    argv = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    metadata = {"kernel_provisioner": {"provisioner_name": "far"}}
    install_kernel(blog, "cluster", argv, "python", metadata=metadata)
    blog.post("a", cell("import os; print(os.environ['WHERE'])"), jupyter="cluster").build()
    assert blog.printed("a") == ["far away"]


@pytest.mark.parametrize("name", ["random", "signal"])
def test_a_module_that_hides_one_of_pythons_is_named(blog, name):
    text = blog.write({f"code/{name}.py": ""}).post("a", cell("1")).build(expect=1).text
    assert f"Rename code/{name}.py" in text


def test_a_missing_kernel_is_named(blog):
    text = blog.post("a", cell("1", "julia")).build(expect=1).text
    assert "a.md:7: no Jupyter kernel for julia is installed" in text


TROUBLES = {
    "raises": ("x = 1\n1 / 0", "raises.md:10: this cell raised ZeroDivisionError"),
    "syntax": ("x = 1\nx = (", "syntax.md:10: this cell raised"),
    "asks": ("input('name? ')", "asks.md:9: this cell waits for input"),
    "loops": ("while True: pass", "loops.md:7: this cell timed out after 1 seconds"),
    "crashes": ("import ctypes; ctypes.string_at(0)", "crashes.md:7: the kernel crashed"),
    "interacts": (
        "import ipywidgets\nipywidgets.interact(lambda n: 1 / n, n=[0, 1]);",
        "interacts.md:10: this cell raised ZeroDivisionError",
    ),
    "captures": (
        "import ipywidgets\nwith ipywidgets.Output():\n    {}['x']",
        "captures.md:11: this cell raised KeyError",
    ),
    "displays": (
        "class Box:\n    def _repr_html_(self): return self.missing\nBox()",
        "displays.md:10: this cell raised AttributeError",
    ),
    "exits": ("import os; os._exit(3)", "exits.md:7: the kernel exited with code 3"),
    "quits": ("import sys; sys.exit(0)", "quits.md:7: this cell raised SystemExit"),
    "leaves": ("exit()", "leaves.md:7: this cell exits"),
    "killed": ("import os; os.kill(os.getpid(), 9)", "killed.md:7: the kernel was killed"),
    "floods": ("while True: print('x' * 9999)", "floods.md:7: this cell printed more than 20 MB"),
    "gushes": ("import os; os.system('yes')", "gushes.md:7: this cell printed more than 20 MB"),
    "shows": ("while True: display(1)", "shows.md:7: this cell displayed more than 10,000"),
}


def test_each_trouble_fails_its_own_post_alone(blog):
    for name, (code, _) in TROUBLES.items():
        blog.post(name, cell(code, timeout=1 if name == "loops" else 200))
    text = blog.post("fine", cell("6 * 7")).build(expect=1).text
    assert [name for name, (_, message) in TROUBLES.items() if message not in text] == [], text
    blog.write({f"{POSTS}/{name}.md": None for name in TROUBLES})
    assert blog.build().ran == [], "the good post's run was kept"
    assert blog.printed("fine") == ["42"]


def test_a_traceback_points_into_the_post_and_the_code(blog):
    blog.write({"code/parts.py": "def half(n):\n    return n / 0\n"})
    blog.post("a", cell("import parts\ndef go():\n    parts.half(1)") + "Text.\n" + cell("go()"))
    text = blog.build(expect=1).text
    for place in (
        f"{POSTS}/a.md:16: this cell raised",
        f"{POSTS}/a.md:10 in go",
        "code/parts.py:2",
    ):
        assert place in text
    assert str(blog.root) not in text.split("ERROR")[1]


def test_an_inline_value_that_raises_is_named(blog):
    text = blog.post("a", "One.\n\nTwo `{python} nothing`.").build(expect=1).text
    assert "a.md:8: the inline value `nothing` raised NameError" in text


@pytest.mark.parametrize("fork", ["1", "0"])
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_killed_build_leaves_nothing_behind(blog, how, fork):
    # This loop never lets go of the interpreter, so the kernel cannot end itself.
    code = "import subprocess; subprocess.Popen(['sleep', '300'], start_new_session=True)"
    code += "; open('on', 'w'); sum(range(10**13))"
    blog.post("a", cell(code))
    blog.env["PROOFPAGES_FORK"] = fork
    with blog.start(
        "mkdocs", "build", preexec_fn=lambda: signal.signal(2, signal.SIG_DFL)
    ) as build:
        until((blog.root / POSTS / "on").exists)
        family = psutil.Process(build.pid).children(recursive=True)
        assert "sleep" in [process.name() for process in family]
        assert [c for process in family for c in process.net_connections("inet")] == []
        sockets = {c.laddr for p in family for c in p.net_connections("unix") if c.laddr}
        assert {os.stat(os.path.dirname(path)).st_mode & 0o077 for path in sockets} == {0}
        build.send_signal(how)
        build.communicate(timeout=60)
    until(lambda: not alive(family), 20)
    until(lambda: not any(map(os.path.exists, sockets)), 20)
    assert blog.files(".cache/proofpages/runs") == {}


def test_more_heavy_posts_than_cores_finish_and_leave(blog):
    count = 2 * os.cpu_count() + 1
    for n in range(count):
        code = "import numpy, os\nm = numpy.ones((600, 600))\nprint((m @ m)[0, 0], os.getpid())"
        blog.post(f"p{n}", cell(code))
    blog.build()
    printed = [blog.printed(f"p{n}")[0].split() for n in range(count)]
    assert {product for product, _ in printed} == {"600.0"}
    assert len({pid for _, pid in printed}) == count
    assert not any(psutil.pid_exists(int(pid)) for _, pid in printed)


def test_posts_run_side_by_side(blog, tmp_path):
    meet = "import os, time\nopen({!r}, 'w')\nwhile not os.path.exists({!r}): time.sleep(0.01)"
    blog.env["PROOFPAGES_JOBS"] = "2"
    one, two = str(tmp_path / "one"), str(tmp_path / "two")
    blog.post("a", cell(meet.format(one, two), timeout=60) + "Met.")
    blog.post("b", cell(meet.format(two, one), timeout=60) + "Met.").build()
    assert "Met." in words(blog.article("a"))


def test_two_builds_at_once(blog):
    for n in range(3):
        blog.post(f"p{n}", cell(f"{n} + 100"))
    builds = [blog.start("mkdocs", "build", "-d", folder) for folder in ("site", "../other")]
    logs = [build.communicate()[0] for build in builds]
    assert [build.returncode for build in builds] == [0, 0], logs
    assert blog.printed("p2") == ["102"]
    assert blog.build().ran == []


def test_a_terminal_gets_a_bar_that_names_the_post(blog):
    blog.post("slow-one", cell("import time; time.sleep(0.5)"))
    blog.env["TERM"] = "xterm"
    ours, theirs = os.openpty()
    shown = b""
    with blog.start("mkdocs", "build", stdout=theirs, stderr=theirs):
        os.close(theirs)
        with suppress(OSError):
            while piece := os.read(ours, 65536):
                shown += piece
    assert b"0/1" in shown
    assert b"Running slow-one.md" in shown
