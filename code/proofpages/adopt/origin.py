"""Where a new blog installs the tool from."""

import json
import re
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import urlsplit

from proofpages.findings import UsageError

LOCAL_WARNING = (
    "Proofpages is installed from a path on this machine, which CI cannot reach",
    "Before you push, change this line to an address that it can, as in:\n"
    "proofpages @ git+https://github.com/OWNER/proofpages@TAG",
)


def requirement(source: str | None) -> str:
    """A line for requirements.txt. Without `source`, it leads to where this copy came from."""
    if source is None:
        return _own()
    source = source.strip()
    if re.fullmatch(r"proofpages(\[[\w,]+\])?( ?[=~<>!]=? ?[\w.*]+,?)*", source):
        return source
    if source and Path(source).expanduser().exists():
        return _local(Path(source).expanduser().resolve())
    url = re.sub(r"^proofpages ?@ ?", "", source)
    if scp := re.fullmatch(r"(\w+@[\w.-]+):(\S+)", url):
        url = f"git+ssh://{scp[1]}/{scp[2]}"
    if not re.fullmatch(r"(git\+)?(https?|ssh|file)://[^\s\[\]]+", url):
        raise UsageError(
            f"--from {source!r} is neither a path that exists nor an address. Give a git URL "
            "(git+https://HOST/OWNER/proofpages@TAG), a wheel, a folder, or proofpages==VERSION."
        )
    parts = urlsplit(url)
    if parts.password or (parts.username and "http" in parts.scheme):
        raise UsageError(
            "--from holds a login, and would be committed. Give the address without it."
        )
    is_archive = parts.path.endswith((".whl", ".tar.gz", ".zip"))
    bare = not (is_archive or parts.scheme == "file" or url.startswith("git+"))
    return f"proofpages @ {'git+' * bare}{url}"


def is_local(line: str) -> bool:
    return "file:" in line


def _local(path: Path) -> str:
    if path.is_dir() and not (path / "pyproject.toml").is_file():
        raise UsageError(f"--from {path} has no pyproject.toml. Give a checkout of Proofpages.")
    return f"proofpages @ {path.as_uri()}"


def _own() -> str:
    installed = distribution("proofpages")
    # Installers write this file for anything that did not come from an index (PEP 610).
    record = installed.read_text("direct_url.json")
    if record is None:
        return f"proofpages=={installed.version}"
    origin = json.loads(record)
    url = origin["url"]
    if checkout := origin.get("vcs_info"):
        url = f"{checkout['vcs']}+{url}@{checkout['commit_id']}"
    if folder := origin.get("subdirectory"):
        url += f"#subdirectory={folder}"
    return f"proofpages @ {url}"
