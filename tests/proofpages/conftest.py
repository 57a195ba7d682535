import pytest

from blogs import Blog
from browsing import browser, serve, visit  # noqa: F401


@pytest.fixture
def blog(tmp_path):
    return Blog(tmp_path / "blog")
