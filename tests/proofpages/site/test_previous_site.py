"""A build that fails has destroyed nothing."""

import pytest

from blogs import CONFIG, cell

FULL = "def on_post_page(output, page, config):\n    raise OSError(28, 'No space left on device')\n"
INTERRUPT = "def on_post_page(output, page, config):\n    raise KeyboardInterrupt\n"


@pytest.mark.parametrize("plain", ["", "1"])
def test_a_failed_build_leaves_the_last_site(blog, plain):
    blog.env["PROOFPAGES_PLAIN"] = plain
    blog.write({"mkdocs.yml": CONFIG + "hooks: [hook.py]\n", "hook.py": ""})
    blog.post("a", "First.").build()
    before = blog.files("site")
    for body, hook, said in [
        (cell("1", ech=False), "", "unknown cell option"),
        ("[Gone](gone.md)", "", "strict mode"),
        ("Second.", FULL, "site: No space left on device. Check that the disk has room"),
        ("Second.", INTERRUPT, "Aborted"),
    ]:
        assert said in blog.post("a", body).write({"hook.py": hook}).build(expect=1).text
        assert blog.files("site") == before
    for _ in range(2):
        blog.write({"hook.py": ""}).build()
    assert "Second." in blog.page("a")
    assert len(list(blog.root.glob(".cache/**/old-site/*/*"))) == 1


@pytest.mark.parametrize("command", [["new", "A title"], ["accept"], ["check"]])
def test_a_command_leaves_no_temporary_folder(blog, tmp_path, command):
    (temp := tmp_path / "temp").mkdir()
    blog.env["TMPDIR"] = str(temp)
    blog.post("a", "Words.").run("proofpages", *command, expect=0)
    assert list(temp.iterdir()) == []
