"""`mkdocs serve`, started on a blog of the harness."""

import re
import signal
import socket
import tempfile
import time
from contextlib import contextmanager, suppress
from urllib.request import urlopen

import launcher
from blogs import environment


class Server:
    def __init__(self, port, log, process):
        self.top, self.log, self.process = f"http://127.0.0.1:{port}/lab/blog/", log, process
        self.url = f"{self.top}blog/"

    def get(self, path):
        """Without what differs between two servers of one site."""
        with urlopen(self.top + path, timeout=60) as response:
            text = response.read().decode(errors="replace")
        return re.sub(r"livereload\(\d+, \d+\)|127\.0\.0\.1:\d+", "", text)

    def shows(self, name, text):
        deadline, page = time.monotonic() + 90, ""
        while text not in page:
            assert time.monotonic() < deadline and self.process.poll() is None, self.log.read_text()
            time.sleep(0.1)
            with suppress(OSError), urlopen(f"{self.url}{name}/", timeout=60) as response:
                page = response.read().decode()
        return page


@contextmanager
def serving(blog, *args):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    log = blog.root / "said.txt"  # in the project, where it must not cause rebuilds
    program, words = blog.path_of("mkdocs"), ["serve", "-a", f"127.0.0.1:{port}", *args]
    # MkDocs leaves its copy of the site behind when it is terminated.
    with log.open("w") as file, tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        env = environment(TMPDIR=scratch) | blog.env
        if launcher.can_launch(program, blog.root, env):
            process = launcher.start([program, *words], blog.root, env, file)
        else:
            process = blog.start("mkdocs", *words, stdout=file, env=env)
        try:
            yield Server(port, log, process)
        finally:
            process.send_signal(signal.SIGTERM)
            process.wait()
