import json
import subprocess

import pytest

from blogs import POSTS, Blog, cell, words

RECORD = "tests/records/blog/posts/{}/record.json"
# No record can tell what this one would give.
ALWAYS = ["dated"]
ALL = ["data", "dated", "kept", "module", "plain"]


def git(blog, *words):
    who = ["-c", "user.name=Tester", "-c", "user.email=tester@example.org"]
    subprocess.run(["git", *who, *words], cwd=blog.root, check=True, capture_output=True)


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    blog = Blog(tmp_path_factory.mktemp("since") / "blog")
    blog.write({"code/rate.py": "RATE = 2\n", "data/a.txt": "a", "data/b.txt": "b"})
    blog.post("plain", cell("1 + 1")).post("module", cell("import rate\nrate.RATE"))
    blog.post("data", cell("open('../../../data/a.txt').read()"))
    blog.post("dated", cell("import datetime\ndatetime.date.today().year > 2000"))
    kept = "from proofpages import keep\n@keep\ndef f(): return open('../../../data/b.txt').read()"
    blog.post("kept", cell(f"{kept}\nf()")).accept()
    git(blog, "init")
    git(blog, "add", ".")
    git(blog, "commit", "-m", "Base")
    git(blog, "tag", "base")
    return blog


@pytest.fixture
def change(base, tmp_path):
    return base.copy(tmp_path / "change")


def test_only_an_edited_post_runs_and_the_others_say_that_they_did_not(change):
    change.edit(f"{POSTS}/plain.md", "1 + 1", "1 + 1  # two").write({"README.md": "New"})
    git(change, "commit", "-am", "Edit")
    result = change.check("--since", "base")
    assert result.ran == [*ALWAYS, "plain"]
    assert "Not run, as unaffected since base: 3." in result.text
    assert change.build().ran == []
    assert "Every cell ran" in words(change.article("plain"))
    assert "Its cells were not run again" in words(change.article("module"))


def test_changed_code_and_data_run_the_posts_that_use_them(change):
    change.write({"code/rate.py": "RATE = 3\n", "data/a.txt": "x", "data/b.txt": "y"})
    result = change.check("--since", "base", expect=1)
    assert result.ran == ["data", "dated", "kept", "module"]
    assert "data/b.txt changed" in result.text


def test_a_changes_own_record_is_not_believed(change):
    change.write({"code/rate.py": "RATE = 3\n"})
    record = json.loads(change.read(RECORD.format("module")))
    del record["inputs"]["module:code/rate.py"]
    change.write({RECORD.format("module"): json.dumps(record)})
    git(change, "commit", "-am", "Hide it")
    assert change.check("--since", "base", expect=1).ran == [*ALWAYS, "module"]


@pytest.mark.parametrize("name", ["requirements.txt", "code/colorsys.py"])
def test_a_change_that_no_record_foresees_runs_everything(change, name):
    assert change.write({name: "\n"}).check("--since", "base").ran == ALL


def test_a_post_runs_if_another_now_writes_what_it_reads(change):
    change.edit(f"{POSTS}/plain.md", "1 + 1", "1 + open('../../../data/a.txt', 'w').write('z')")
    assert (
        "data.md" in change.check("--since", "base", "--json", expect=1).text.split("findings")[1]
    )


def test_an_unknown_commit_is_wrong_usage(change):
    assert "git knows no commit `nowhere`" in change.check("--since", "nowhere", expect=2).text


def test_a_changed_post_finds_its_modules_in_a_code_folder_of_another_name(blog):
    blog.edit("mkdocs.yml", "- proofpages", "- proofpages: {code: src}")
    blog.write({"src/rate.py": "RATE = 2\n", "code/rate.py": "RATE = 3\n"})
    blog.post("a", cell("import numpy, rate\nrate.RATE")).accept()
    git(blog, "init")
    git(blog, "add", ".")
    git(blog, "commit", "-m", "Base")
    blog.edit(f"{POSTS}/a.md", "rate.RATE", "rate.RATE  # two")
    result = blog.check("--since", "HEAD", "-v")
    assert result.ran == ["a"]
    assert "The first kernel starts again" in result.text


def test_links_from_and_to_posts_that_do_not_run_are_still_checked(change):
    change.post("plain", cell("1 + 1") + "[Gone](module.md#nowhere)").post(
        "new", "[x](plain.md#no)"
    )
    text = change.check("--since", "base", "-v", expect=1).text
    assert "The first kernel starts again" not in text
    assert text.count("names an anchor that the page does not have") == 2


def test_the_site_is_checked_with_what_a_post_gives_and_not_with_its_record(change):
    link = "from IPython.display import HTML\nimport rate\nHTML(f'<a href=\"{rate.PAGE}\">x</a>')"
    change.write({"code/rate.py": "RATE, PAGE = 2, 'plain.md'\n"}).post("links", cell(link))
    change.accept("links")
    text = change.edit("code/rate.py", "plain", "gone").check("--since", "base", expect=1).text
    assert "the link `gone.md` leads nowhere" in text
