"""A process that imports once, and then forks a program at each of launcher.py's requests."""

import atexit
import fcntl
import gc
import json
import os
import runpy
import select
import signal
import socket
import struct
import sys
import tempfile
import threading
import time
from contextlib import suppress
from importlib import import_module

MODULES = {
    "command": """
        mkdocs.__main__ mkdocs.commands.build mkdocs.config.defaults material.extensions.emoji
        material.plugins.search.plugin material.plugins.tags.plugin pymdownx.emoji psutil
        proofpages.site.plugin proofpages.site.verify proofpages.cli proofpages.commands
        proofpages.drift.gate proofpages.drift.accept proofpages.drift.archives
        proofpages.run.inputs.noting proofpages.run.kernels.execute proofpages.site.downloads
        proofpages.render.citations.bibtex proofpages.render.citations.bibtex_style
        pygments.styles.default PIL.PngImagePlugin PIL.JpegImagePlugin PIL.GifImagePlugin
        mkdocs.commands.serve
    """,
    # Nothing of the tool's: its modules read the import path and the variables as they load.
    "kernels": """
        ipykernel.kernelapp ipykernel.debugger tornado.platform.asyncio IPython.core.debugger
        IPython.extensions.storemagic IPython.core.completerlib IPython.core.oinspect psutil
    """,
    "pytest": "pytest coverage coverage.sqldata pdb unittest",
}
EXTENSIONS = """
    toc tables attr_list admonition footnotes md_in_html sane_lists pymdownx.superfences
    pymdownx.details pymdownx.magiclink pymdownx.saneheaders pymdownx.tabbed pymdownx.tasklist
"""
NO_SUBSCRIPT = {"subscript": False}


def import_all(names):
    for name in names:
        with suppress(ImportError):  # The program that needs it will say so.
            import_module(name)


def keep_entry_points():
    """Reads those of each installed package once. Packages elsewhere are read as ever."""
    from importlib import metadata

    for name in ("entry_points", "_normalized_name"):
        read = getattr(metadata.PathDistribution, name).fget
        known = {each._path: read(each) for each in metadata.distributions()}

        def recall(package, known=known, read=read):
            return known[package._path] if package._path in known else read(package)

        setattr(metadata.PathDistribution, name, property(recall))


def share_templates(folder):
    """A build that lacks a compiled template takes it from an earlier blog's build."""
    from jinja2 import FileSystemBytecodeCache, MemcachedBytecodeCache

    shared, load = FileSystemBytecodeCache(folder), MemcachedBytecodeCache.load_bytecode
    dump = MemcachedBytecodeCache.dump_bytecode

    def load_bytecode(own, bucket):
        load(own, bucket)
        if bucket.code is None:
            shared.load_bytecode(bucket)
            if bucket.code is not None:
                dump(own, bucket)

    def dump_bytecode(own, bucket):
        dump(own, bucket)
        shared.dump_bytecode(bucket)

    MemcachedBytecodeCache.load_bytecode = load_bytecode
    MemcachedBytecodeCache.dump_bytecode = dump_bytecode


def rehearse_a_build():
    """Loads the theme's modules, and compiles the patterns that every build uses."""
    from pkgutil import iter_modules

    from babel.dates import format_date
    from markdown import Markdown
    from mkdocs.utils import get_themes
    from pygments.lexers import get_lexer_by_name

    from proofpages.site import theme

    import_all(module.name for module in iter_modules(theme.__path__, f"{theme.__name__}."))
    get_themes()
    format_date(locale="en")
    get_lexer_by_name("python")
    Markdown(extensions=["pymdownx.tilde"], extension_configs={"pymdownx.tilde": NO_SUBSCRIPT})
    Markdown(extensions=EXTENSIONS.split()).convert("# A\n\n*Text*\n\n```python\nx = 1\n```")


def prepare(role, folder):
    gc.disable()
    sys.modules["debugpy"] = None  # As the tool's kernel has it while it imports.
    import_all(MODULES[role].split())
    del sys.modules["debugpy"]
    keep_entry_points()
    if role == "command":
        rehearse_a_build()
        share_templates(folder)
    gc.freeze()
    gc.enable()


def is_asked(door):
    """Waits for a request. Returns false once the tests have ended."""
    return sys.stdin not in select.select([door, sys.stdin], [], [])[0]


def serve(door):
    """Returns only in a fork that is to be a program, with what was asked of it."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while is_asked(door):
        with door.accept()[0] as channel:
            if os.fork() == 0:
                door.close()
                return supervise(channel)
    os._exit(0)


def say(channel, number):
    with suppress(OSError):
        channel.sendall(struct.pack("i", number))


def supervise(channel):
    """Stands in as the program's parent, for as long as the one that asked for it is there."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    received = socket.recv_fds(channel, 1, 8)[1]
    with channel.makefile() as lines:
        request = json.loads(lines.readline())
    pid = os.fork()
    if not pid:
        # Out of the way of the numbers that they are to have.
        above = max(*request["descriptors"], 2) + 1
        request["received"] = [fcntl.fcntl(each, fcntl.F_DUPFD, above) for each in received]
    for descriptor in received:
        os.close(descriptor)
    if not pid:
        return request

    def leave_with_the_asker():
        with suppress(OSError):
            channel.recv(1)
        os._exit(0)

    say(channel, pid)
    threading.Thread(target=leave_with_the_asker, daemon=True).start()
    say(channel, os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
    os._exit(0)


def move_in(request):
    nothing = os.open(os.devnull, os.O_RDWR)
    for number in (0, 1, 2):
        os.dup2(nothing, number)
    os.close(nothing)
    for descriptor, number in zip(request["received"], request["descriptors"], strict=True):
        os.dup2(descriptor, number)
        os.close(descriptor)
    if request.get("start_new_session"):
        os.setsid()
    os.chdir(request["cwd"])
    os.environ.clear()
    os.environ.update(request["env"])
    # Tests that a script starts in the background would hand down an ignored Ctrl-C.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    time.tzset()
    tempfile.tempdir = None
    sys.argv = request["argv"]
    sys.path[:0] = request.get("path", [os.path.dirname(sys.argv[0])])


def run(role):
    """Ends as Python does, but frees no modules: that would copy all that the forks share."""
    code = 0
    try:
        if role == "command":
            runpy.run_path(sys.argv[0], run_name="__main__")
        else:
            runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    except SystemExit as end:
        if not isinstance(end.code, int | None):
            raise
        code = end.code or 0
    threading._shutdown()
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(code)


def main(file, folder, role, descriptor):
    door = socket.socket(fileno=int(descriptor))
    if not is_asked(door):
        return
    if role == "command":
        sys.path.append(os.path.dirname(file))
        from launcher import fork_children

        sys.path.pop()
    prepare(role, folder)
    request = serve(door)
    move_in(request)
    if request.get("forks_children"):
        fork_children(folder, request["turn"])
    run(role)


if __name__ == "__main__":
    main(*sys.argv[1:])
