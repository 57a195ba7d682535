"""The imported site, built and visited."""

import pytest

from adopt.old_site import FILES, POST_ADDRESSES, snapshot, write


@pytest.fixture(scope="module")
def blog(tmp_path_factory, command):
    folder = tmp_path_factory.mktemp("import")
    write(folder / "old", FILES)
    summary = command(folder, "proofpages", "import", "old", "new")
    assert "old/_posts/2018-04-11-Grain-Growth.markdown:66: " in summary
    command(folder / "new", "proofpages", "check")
    command(folder / "new", "mkdocs", "build", "--strict")
    return folder / "new"


@pytest.fixture
def page_at(blog, serve, visit):
    root = serve(blog / "site")
    return lambda address: visit(root + address)


def test_no_old_code_ran(blog):
    assert list(blog.parent.rglob("RAN")) == []


def test_nothing_of_the_draft_is_published(blog):
    site = snapshot(blog / "site")
    assert not any(b"Secret plan" in content for content in site.values())
    assert len([name for name in site if name.startswith("img/embedded/")]) == 1


def test_every_old_address_answers(page_at):
    pages = {"/projects/project1/": "Version 1.0", "/about/": "About", "/search/": "Tags"}
    tab = page_at("")
    root = tab.page.url
    for address, title in (POST_ADDRESSES | pages | {"/members/": "Members"}).items():
        tab.page.goto(root + address[1:])
        tab.page.locator("h1", has_text=title).first.wait_for(timeout=10_000)
        tab.page.wait_for_load_state()
    assert tab.problems() == []


def test_a_post(page_at):
    tab = page_at("posts/grain-growth/")
    article = tab.page.locator("article").first
    assert article.locator("h1").count() == 1
    assert article.locator(".katex").count() == 4
    assert article.locator("center img").evaluate("picture => picture.naturalWidth") == 240
    assert "return open" in article.locator("ol > li").filter(has_text="Measure").inner_text()
    for words in ("for $5 or $6 a sample [1]", "ask [@someone] about @fig-1", "A review"):
        assert words in article.inner_text()
    article.get_by_role("link", name="what follows").click()
    tab.page.wait_for_url("**/posts/saved-notebook/#load-the-data")
    assert tab.problems() == []


def test_a_saved_notebook(page_at):
    outputs = page_at("posts/saved-notebook/").page.locator("div.unchecked:has(img)")
    assert "100%\n<b>total ``` 42" in outputs.inner_text()
    assert outputs.locator("td").inner_text() == "7.5"
    assert outputs.locator("img").evaluate("picture => picture.naturalWidth") == 240


def test_slides_keep_their_places(page_at):
    columns = page_at("posts/talk/").page.locator(".slides > section")
    texts = [" ".join(text.split()) for text in columns.all_text_contents()]
    assert [text.partition(" ")[0] for text in texts] == ["A", "First", "No", "", "Print"]
    assert columns.locator("embed").evaluate("frame => frame.src").endswith("/posts/clusters/")
    across, down = columns.nth(1).locator("> section").all_text_contents()
    assert "Still the first" in across
    assert 'print("below")' in down


@pytest.mark.parametrize("post", ["clusters", "surface"])
def test_a_scene(page_at, post):
    tab = page_at(f"posts/{post}/")
    tab.page.locator("article canvas").wait_for(timeout=10_000)
    assert tab.problems() == []


def test_members(page_at):
    listed = page_at("members/").page.locator("main").inner_text()
    assert ("AUTHOR TWO" in listed, "Author Three" in listed) == (True, False)
    own = page_at("members/author-middle-one/").page.locator("main").inner_text()
    assert "Works on grains" in own
    assert "Grain growth" in own
