"""The Makefile's installer, on a project whose one dependency is on a private index."""

import os
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pip
import pytest

from blogs import BIN, REPOSITORY

BACKEND = """
import shutil
def build_editable(folder, *_, **__):
    shutil.copy(name := "sample-1-py3-none-any.whl", folder)
    return name
"""
PROJECT = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'


def write_wheel(folder, name, version, more=""):
    info = f"{name}-{version}.dist-info"
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        fields = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{more}"
        wheel.writestr(f"{info}/METADATA", fields)
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{info}/RECORD", "")


@pytest.mark.parametrize(
    ("setting", "installer"),
    [("", "uv"), ("only-binary = private", "pip"), ("timeout = .5", "pip")],
)
def test_the_locked_version_comes_from_pips_own_index(tmp_path, setting, installer):
    (listing := tmp_path / "index/private").mkdir(parents=True)
    for version in (1, 2):
        write_wheel(listing, "private", version)
    links = [f'<a href="{path.name}">{path.name}</a>' for path in listing.iterdir()]
    (listing / "index.html").write_text("<!DOCTYPE html>" + "".join(links))
    needs = 'Provides-Extra: blog\nRequires-Dist: private; extra == "blog"\n'
    write_wheel(tmp_path, "sample", 1, needs)
    settings = f"[install]\nindex-url = {listing.parent.as_uri()}\n{setting}\n"
    files = {"backend.py": BACKEND, "pyproject.toml": PROJECT, "lock": "private==1"}
    for name, text in {**files, "pip.conf": settings}.items():
        (tmp_path / name).write_text(text)

    venv.create(tmp_path / "env", symlinks=True)
    packages = tmp_path / f"env/lib/python3.{sys.version_info.minor}/site-packages"
    (packages / "pip").symlink_to(Path(pip.__file__).parent)
    (tmp_path / "env/bin/uv").symlink_to(BIN / "uv")
    env = {k: v for k, v in os.environ.items() if not k.startswith(("PIP_", "UV_"))}
    env |= {"PIP_CONFIG_FILE": "pip.conf", "UV_CACHE_DIR": "cache"}
    command = ["env/bin/python", REPOSITORY / ".ci/install.py", "blog", "lock"]
    subprocess.run(command, cwd=tmp_path, env=env, check=True)
    assert (packages / "private-1.dist-info/INSTALLER").read_text().strip() == installer
