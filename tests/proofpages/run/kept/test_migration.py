"""A result that an earlier release stored in format 1, which overlooks `data_version`."""

import json
import shutil

import pytest

from blogs import POSTS, cell
from run.kept.old_result import OLD_FIT, OLD_RESULT

KEPT = "tests/records/blog/posts/fit/kept"
FIT = OLD_FIT + "print(fit(argparse.Namespace(data_version=21))[0])"


@pytest.fixture
def old(blog):
    shutil.copytree(OLD_RESULT, blog.root / KEPT)
    return blog.post("fit", cell(FIT))


def with_other_data(blog):
    return blog.edit(f"{POSTS}/fit.md", "data_version=21", "data_version=22")


def test_accept_migrates_it_without_computing(old, tmp_path):
    before = old.files(KEPT)
    assert "1 kept result brought to the newest format" in old.accept().text
    after = old.files(KEPT)
    arrays, entry = sorted(after, reverse=True)
    assert after.keys() == before.keys()
    assert after[arrays] == before[arrays]
    assert json.loads(after[entry])["format"] == 2
    assert "kept result" not in old.accept().text
    assert old.files(KEPT) == after

    clone = old.copy(tmp_path / "clone")
    clone.check()
    assert "is outdated" in with_other_data(clone).check(expect=1).text


def test_it_is_judged_by_format_2_from_its_first_reuse_on(old):
    before = old.files(KEPT)
    old.build()
    assert old.printed("fit")[0].split() == ["fitting", "42"]
    with_other_data(old).build()
    assert old.printed("fit")[0].split() == ["fitting", "44"]
    assert old.files(KEPT) == before


def test_an_old_copy_in_the_cache_gives_way_to_a_colleagues_migration(old, tmp_path):
    colleague = old.copy(tmp_path / "colleague")
    colleague.accept()
    # A post takes a copy of a result that it finds in another post's record.
    (old.root / KEPT).parent.rename(old.root / "tests/records/earlier")
    old.build()
    shutil.rmtree(old.root / ".cache/proofpages/migrated")
    old.write(colleague.files(KEPT))
    with_other_data(old).build()
    assert old.printed("fit")[0].split() == ["fitting", "44"]
