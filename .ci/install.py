"""Installs this checkout into the running Python's environment: install.py EXTRAS [LOCK].

uv takes a fraction of pip's time, but does not read pip's settings, where people name their
mirror. So they are passed on. If one cannot be, or uv fails, pip installs instead.
"""

import ast
import os
import subprocess
import sys
from pathlib import Path

PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
UV = Path(sys.executable).with_name("uv")
# pip's settings, and the variables that tell uv the same.
VARIABLES = {
    "index-url": "UV_INDEX_URL",
    "extra-index-url": "UV_EXTRA_INDEX_URL",
    "find-links": "UV_FIND_LINKS",
    "trusted-host": "UV_INSECURE_HOST",
    "cert": "SSL_CERT_FILE",
    "client-cert": "SSL_CLIENT_CERT",
    "timeout": "UV_HTTP_TIMEOUT",
    "default-timeout": "UV_HTTP_TIMEOUT",
}
# These change neither what is installed nor where it comes from.
HARMLESS = {
    *("break-system-packages", "cache-dir", "disable-pip-version-check", "no-cache-dir"),
    *("no-color", "no-input", "progress-bar", "quiet", "require-virtualenv", "retries"),
    *("config-file", "root-user-action"),
}


def pip_settings():
    """Returns the settings of `pip install`, from pip's files and variables."""
    listed = subprocess.check_output([*PIP, "config", "list"], text=True)
    lines = [line.partition("=") for line in listed.splitlines()]
    settings = {}
    for section in ("global.", "install.", ":env:."):  # The later one wins.
        for name, _, value in lines:
            if name.startswith(section):
                settings[name.removeprefix(section)] = ast.literal_eval(value)
    return settings


def install_with_uv(arguments):
    """Returns whether uv has installed, from the sources that pip would use."""
    env, options = {}, ["--quiet", "--python", sys.executable]
    for name, value in pip_settings().items():
        if name == "constraint":
            options += [f"--constraint={path}" for path in value.split()]
        elif name in VARIABLES:
            separator = "," if name == "find-links" else " "
            env[VARIABLES[name]] = separator.join(value.split())
        elif name not in HARMLESS:
            print(f"Installing with pip, for the sake of its setting `{name}`.", flush=True)
            return False
    if "UV_EXTRA_INDEX_URL" in env:
        options.append("--index-strategy=unsafe-best-match")  # pip takes the best of any index.
    command = [UV, "pip", "install", *options, *arguments]
    if UV.exists() and subprocess.run(command, env=os.environ | env).returncode == 0:
        return True
    print("uv could not install. Trying pip, which is slower.", flush=True)
    return False


def main(extras, lock=None):
    versions = ["--constraint", lock] if lock else ["--upgrade"]
    arguments = [*versions, "--editable", f".[{extras}]"]
    pip_install = [*PIP, "install", "--quiet", "--no-compile"]
    if not UV.exists():
        subprocess.run([*pip_install, "--only-binary=uv", *versions, "uv"])
    if install_with_uv(arguments):
        return 0
    return subprocess.run([*pip_install, "--upgrade-strategy=eager", *arguments]).returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
