"""Starts the real `mkdocs` and `proofpages` scripts from processes that have done their imports.

Imports and compiling the theme are most of a small build. Each command still has a process of
its own, with its own folder, variables and output. So have the Pythons that it starts, for its
kernels and for pytest. The other end is in forks.py.
"""

import atexit
import json
import os
import re
import select
import signal
import socket
import struct
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from itertools import count
from pathlib import Path

BIN = Path(sys.executable).parent
# Python, the C library, or a module as it is imported, reads these once.
READ_AT_START = re.compile(r"PYTHON.*|LC_.*|LANG.*|TZ|HOME|JUPYTER.*|LD_.*|GLIBC_.*")
# Forks share their memory addresses, and the order of their sets. So several parents take turns,
# and a result that depends on either still shows. `accept` runs a post up to four times.
PARENTS = {"command": 2, "kernels": 4, "pytest": 1}
CHILDREN = {("-P", "-m", "proofpages.run.kernels.warm"): "kernels", ("-m", "pytest"): "pytest"}
FOR_CHILDREN = {"PYTHONHASHSEED": "0", "PYTHONUTF8": "1"}
_turns = count()


class Fork:
    """As much of `Popen` as is used. `files` gives our descriptor for each of the fork's."""

    def __init__(self, parents, role, turn, files, **request):
        self.returncode, self.channel = None, socket.socket(socket.AF_UNIX)
        self.channel.connect(f"{parents}/{role}{turn % PARENTS[role]}")
        socket.send_fds(self.channel, [b"?"], list(files.values()))
        request |= {"descriptors": list(files), "turn": turn}
        self.channel.sendall(json.dumps(request, default=str).encode() + b"\n")
        self.pid = self._hear()

    def _hear(self):
        return struct.unpack("i", self.channel.recv(4, socket.MSG_WAITALL))[0]

    def poll(self, timeout=0):
        if self.returncode is None and select.select([self.channel], [], [], timeout)[0]:
            self.returncode = self._hear()
            self.channel.close()
        return self.returncode

    def wait(self, timeout=None):
        if self.poll(timeout) is None:
            raise subprocess.TimeoutExpired(self.pid, timeout)
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def can_launch(program, folder, env):
    """Whether a fork would be just like a new process."""
    if sys.platform != "linux" or env.get("PROOFPAGES_TEST_FORK") == "0":
        return False
    # ProperDocs has to be chosen before MkDocs is imported.
    if program not in (BIN / "mkdocs", BIN / "proofpages") or any(folder.glob("properdocs.*")):
        return False
    return _read_at_start(env) == _read_at_start(_AT_START)


def start(command, folder, env, output, forks_children=False):
    """The running command. The Pythons that it forks are not among its children."""
    files = dict.fromkeys([1, 2], output.fileno())
    request = {"argv": command, "cwd": folder, "env": env, "forks_children": forks_children}
    return Fork(_parents(), "command", next(_turns), files, **request)


def launch(command, folder, env, timeout):
    """The command's exit code, and all that it printed."""
    with tempfile.TemporaryFile("a+b") as output:
        fork = start(command, folder, env, output, forks_children=True)
        try:
            code = fork.wait(timeout)
        finally:
            fork.kill()
        output.seek(0)
        with open(output.fileno(), encoding="utf-8", errors="replace", closefd=False) as text:
            return code, text.read()


def fork_children(parents, first_turn):
    """From here on, `Popen` gives a fork wherever that would be just like a new process."""
    turns = {role: count(first_turn) for role in CHILDREN.values()}

    class Popen(subprocess.Popen):
        def __new__(cls, args, *_, **options):
            for words, role in CHILDREN.items():
                is_known = list(args)[: len(words) + 1] == [sys.executable, *words]
                if is_known and (path := _import_path(words, options)):
                    files = {number: number for number in options.get("pass_fds", ())}
                    for number, name in ((1, "stdout"), (2, "stderr")):
                        if options[name] != subprocess.DEVNULL:
                            files[number] = options[name].fileno()
                    request = {k: options.get(k) for k in ("cwd", "env", "start_new_session")}
                    request |= {"argv": args[len(words) :], "path": path}
                    return Fork(parents, role, next(turns[role]), files, **request)
            return super().__new__(cls)

    subprocess.Popen = Popen


def _import_path(words, options):
    """The folders that a new Python would search first, or None if a fork would not do."""
    given, usual = _read_at_start(options["env"]), _read_at_start(_AT_START | FOR_CHILDREN)
    folders = given.pop("PYTHONPATH", "").split(os.pathsep)
    if given | {"TZ": ""} != usual | {"TZ": ""}:  # A fork reads its time zone again.
        return None
    if "-P" not in words:
        folders.insert(0, str(options["cwd"]))
    return None if any(map(_changes_imports, folders)) else folders


def _changes_imports(folder):
    """Whether a module in this folder might be taken for one that a parent has imported."""
    names = [path.stem for path in Path(folder).glob("*.py")]
    names += [path.parent.name for path in Path(folder).glob("*/__init__.py")]
    names = filter(str.isidentifier, names)
    return any(
        name.endswith("customize") or name in sys.modules or find_spec(name) for name in names
    )


def _read_at_start(env):
    return {name: value for name, value in env.items() if READ_AT_START.fullmatch(name)}


_AT_START = dict(os.environ)


@cache
def _parents():
    """The folder of their sockets. Each imports when it is first asked, and ends when we do."""
    folder = tempfile.TemporaryDirectory(dir="/tmp")  # A socket's path holds about 100 bytes.
    atexit.register(folder.cleanup)
    # Run from a string, since a kernel would take any file outside Python for the post's own.
    python = [sys.executable, "-P", "-c", "import sys; exec(open(sys.argv[1]).read())"]
    program = [*python, Path(__file__).with_name("forks.py"), folder.name]
    for role, number in PARENTS.items():
        env = _AT_START | {"NO_MKDOCS_2_WARNING": "1"} | ({} if role == "command" else FOR_CHILDREN)
        for turn in range(number):
            with socket.create_server(f"{folder.name}/{role}{turn}", family=socket.AF_UNIX) as door:
                parent = subprocess.Popen(
                    [*program, role, str(door.fileno())],
                    pass_fds=[door.fileno()],
                    env=env,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                )
            atexit.register(parent.communicate)
    return folder.name
