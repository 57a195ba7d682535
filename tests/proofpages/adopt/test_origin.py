import pytest

from proofpages.adopt.origin import is_local, requirement
from proofpages.findings import UsageError


@pytest.mark.parametrize(
    ("source", "line"),
    [
        ("proofpages==0.2", "proofpages==0.2"),
        ("proofpages[torch]>=0.2,<1", "proofpages[torch]>=0.2,<1"),
        ("git+https://example.org/a/b@v1", "proofpages @ git+https://example.org/a/b@v1"),
        ("proofpages @ git+https://example.org/a", "proofpages @ git+https://example.org/a"),
        ("https://example.org/a/b.git", "proofpages @ git+https://example.org/a/b.git"),
        ("git@example.org:a/b.git", "proofpages @ git+ssh://git@example.org/a/b.git"),
        ("https://example.org/p-1.whl", "proofpages @ https://example.org/p-1.whl"),
    ],
)
def test_a_source_that_ci_can_reach(source, line):
    assert requirement(source) == line
    assert not is_local(line)


def test_a_relative_path_still_works_from_the_new_blog(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my wheel.whl").touch()
    line = requirement("my wheel.whl")
    assert line == f"proofpages @ {tmp_path.as_uri()}/my%20wheel.whl"
    assert is_local(line)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("", "neither a path"),
        ("dist/gone.whl", "neither a path"),
        ("https://example.org/a\nanother-package", "neither a path"),
        ("https://name:word@example.org/a", "holds a login"),
        (".", "no pyproject.toml"),
    ],
)
def test_a_wrong_source(source, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UsageError, match=message):
        requirement(source)
