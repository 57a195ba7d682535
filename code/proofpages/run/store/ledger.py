"""The inputs of frozen posts that no record may hold, kept in the author's own home folder.

Not in the cache, which may be deleted or shared. The record holds only the entry's name.
"""

import hmac
import json
import secrets
from contextlib import suppress
from pathlib import Path

from proofpages.disk import write_atomically
from proofpages.run.inputs.kinds import Inputs
from proofpages.run.store import encoding


def _folder() -> Path:
    from platformdirs import user_state_path  # Most builds never need it.

    return user_state_path("proofpages")


def keep(inputs: Inputs) -> str:
    """Returns the entry's name, which is the same for the same inputs and tells nothing of them."""
    _folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    key = _folder() / "key"
    if not key.exists():
        write_atomically(key, secrets.token_bytes(32))
    content = json.dumps(encoding.inputs_to_json(inputs)).encode()
    name = hmac.digest(key.read_bytes(), content, "sha256").hex()[:24]
    write_atomically(_folder() / f"{name}.json", content)
    return name


def look_up(name: str) -> Inputs | None:
    """None on any machine but the one that made the record."""
    if name.isalnum():
        with suppress(OSError, ValueError, AttributeError):
            entry = json.loads((_folder() / f"{name}.json").read_bytes())
            return encoding.inputs_from_json(entry)
    return None
