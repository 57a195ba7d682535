import pytest

from blogs import Blog
from browsing import browser, serve, visit  # noqa: F401

# The longest files start first, so that no worker is left alone with one at the end.
LONGEST = [
    *("test_shipped_blog", "test_other_machines", "test_installed", "test_changed_results"),
    *("test_gate", "test_staleness", "test_gallery", "test_serve", "test_architectures"),
    *("test_export", "test_hosts", "test_kernels", "test_pages", "test_keep", "test_reading"),
]


def pytest_collection_modifyitems(config, items):
    if hasattr(config, "workerinput"):
        places = {name: place for place, name in enumerate(LONGEST)}
        items.sort(key=lambda item: places.get(item.path.stem, len(places)))


@pytest.fixture(scope="session", autouse=True)
def state_folder(tmp_path_factory):
    """Frozen posts keep a ledger, which must not be the real user's."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture
def blog(tmp_path):
    return Blog(tmp_path / "blog")
