"""The promise of the README, kept on a copy of this repository."""

import re
import shutil
import sys

from blogs import REPOSITORY, Blog

POST = "docs/blog/posts/discriminator.md"


def test_a_changed_stride_fails_make_test(tmp_path):
    root = tmp_path / "copy"
    for folder in ("code/cyclegan", "docs", "tests/cyclegan", "tests/records"):
        shutil.copytree(REPOSITORY / folder, root / folder)
    for name in ("Makefile", "mkdocs.yml", "pyproject.toml"):
        shutil.copy(REPOSITORY / name, root)
    # The check would run the other networks' tests too, which takes a minute.
    for path in (root / "tests/cyclegan").glob("test_*.py"):
        if path.name != "test_discriminator.py":
            path.unlink()
    blog = Blog(root)
    blog.edit(
        "code/cyclegan/discriminator.py",
        "8 * num_filters, padding, strides=1",
        "8 * num_filters, padding, strides=2",
    )
    blog.env["MAKEFLAGS"] = ""
    # This environment stands in for the copy's own, and one file of tests for the whole suite.
    settings = [
        f"BIN={sys.prefix}/bin",
        "READY=",
        "PYTEST_ARGS=-n0 tests/cyclegan/test_discriminator.py",
    ]
    text = blog.run(shutil.which("make"), "test", *settings, f"ARGS={POST}", expect=2).text

    assert re.search(r"\d+ failed", text), "pytest ran"
    label = blog.read(POST).split("\n").index("#| label: tbl-layers")
    table = re.search(rf"{POST}:{label}: output drifted from its record\n((?:  .*\n)+)", text)[1]
    assert re.search(r"- conv4 .*32×32×512", table)
    assert re.search(r"\+ conv4 .*16×16×512", table)
    assert "conv1" not in table
