"""What native code and programs may have read and written, on a system with no tracer.

The evidence is the paths that the post spells out, in its code or while it runs.
"""

import os
import tempfile
from itertools import islice
from pathlib import Path

from proofpages.posts.post import Post
from proofpages.run.inputs.files import touched
from proofpages.run.inputs.journal import PROGRAM, Act, Seen
from proofpages.run.inputs.kinds import Input, Kind
from proofpages.run.inputs.places import is_never_input, is_system
from proofpages.run.inputs.present import SIDE_FILES, Present
from proofpages.run.kernels.preload import WORD, Forecast, follow

# Extension modules that open files only through Python, where the probe sees it.
_SEEN_THROUGH = {
    *("", "zmq", "tornado", "psutil", "debugpy", "markupsafe", "yaml", "rpds", "wrapt"),
    *("numpy", "scipy", "pandas", "matplotlib", "contourpy", "kiwisolver", "PIL", "fontTools"),
    *("charset_normalizer", "greenlet", "backports"),
}
_LONGEST_NAME, _MOST_FOLDERS, _MOST_FILES = 255, 50, 100_000


def complete(seen: Seen, post: Post, code: Forecast, present: Present, started: int) -> list[Input]:
    """Add the named files to `seen`, as read or written. Returns the folders that count too."""
    starts_program = PROGRAM in seen[Act.USED_UNSEEN]
    if not starts_program and _SEEN_THROUGH.issuperset(seen[Act.LOADED_NATIVE]):
        return []
    project, here = present.project, str(post.path.parent)
    words = code.strings | seen[Act.NAMED]
    words |= {os.environ.get(name, "") for name in seen[Act.READ_VARIABLE]}
    if starts_program:
        scripts, their_words = follow(project, post)
        seen[Act.NATIVE_READ].update(map(str, scripts))
        words |= their_words
    # A path may stand inside a query or a command.
    words |= {word for text in words for word in WORD.findall(text[:4096])}
    files, folders = _named_paths(words, here, f"{project.root}{os.sep}")

    guessed = [Input(Kind.NEARBY, project.name(Path(here, "*")))]
    for folder in sorted(folders):
        guessed += _folder_inputs(folder, files, post, present)
    nearby = {path for each in guessed for path in present.data_in(each.subject)}
    # Nothing tells who wrote a file while the post ran. If a post beside it claims the file
    # too, each runs again alone, as for any file that two of them write and read back.
    written = {path for path in files | nearby if touched(path, started)} - seen[Act.READ]
    written = {path for path in written if not path.endswith((".py", *SIDE_FILES))}
    seen[Act.WROTE].update(written)
    seen.read_back.update(written)
    seen[Act.NATIVE_READ].update(files - written)
    return guessed


def _named_paths(words: set[str], here: str, root: str) -> tuple[set[str], set[str]]:
    """The files and folders that the words name, alone or after a folder that another names."""
    names = {word for word in words if word.strip("/") and len(word) < _LONGEST_NAME}
    names = {os.path.expanduser(name) for name in names if name.isprintable()}
    paths = {os.path.normpath(os.path.join(here, name)) for name in names}
    for folder in sorted(filter(os.path.isdir, paths))[:_MOST_FOLDERS]:
        inner = (name.strip("/") for name in names if ".." not in name)
        paths |= {os.path.normpath(os.path.join(folder, name)) for name in inner}
    paths = {path for path in paths if not is_never_input(path) and not is_system(path, root)}
    return set(filter(os.path.isfile, paths)), set(filter(os.path.isdir, paths))


def _folder_inputs(folder: str, files: set[str], post: Post, present: Present) -> list[Input]:
    project, path = present.project, Path(folder)
    if path in (Path.home(), Path(tempfile.gettempdir())) or path in project.root.parents:
        return []
    is_vast = next(islice(present.files.walk(path), _MOST_FILES, None), None)
    if path in post.path.parents or is_vast:
        return [Input(Kind.NEARBY, project.name(path / "*"))]
    # A frozen post is held to a whole folder only if it names no file there.
    names_a_file = any(file.startswith(folder + os.sep) for file in files)
    return [Input(Kind.NEARBY if names_a_file else Kind.NAMED, project.name(path))]
