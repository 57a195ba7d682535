"""What an author sees in the browser while writing."""

import pytest
from playwright.sync_api import expect

from blogs import POSTS, Blog, cell
from browsing import PHONE
from servers import serving

PROSE = "".join(f"Paragraph {number} of a long post.\n\n" for number in range(40))
PLOT = "import matplotlib.pyplot as plt\nplt.plot([1, 3, 2]);"
PATIENCE = {"timeout": 60_000}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    blog = Blog(tmp_path_factory.mktemp("panel") / "blog").post("other", "Calm.")
    with serving(blog) as server:
        server.shows("other", "Calm.")
        server.blog = blog
        yield server


def height_of(page, text):
    return page.get_by_text(text, exact=True).bounding_box()["y"]


def scroll_to(page, text):
    page.wait_for_load_state()
    page.get_by_text(text, exact=True).evaluate("e => e.scrollIntoView({block: 'center'})")
    return height_of(page, text)


def test_old_outputs_stay_while_the_running_cell_streams(server, visit, tmp_path):
    go = tmp_path / "go"  # asked for in a way that makes it no input
    slow = f"""
import posix, sys, time
print("bar 1", end="", file=sys.stderr, flush=True)
print("epoch " + "one", flush=True)
print("\\rbar 2", end="", file=sys.stderr, flush=True)
while not posix.access({str(go)!r}, 0): time.sleep(0.05)
print("\\r\\x1b[2K", end="", file=sys.stderr, flush=True)
"""
    cells = cell("n = 1") + cell("print('loss', 0.5)") + cell(PLOT) + "It is `{python} n`.\n\n"
    server.blog.post("slow", f"{cells}Here I am.\n\n{PROSE}")
    server.shows("slow", "<samp>loss 0.5")
    tab = visit(f"{server.url}slow/")
    page = tab.page
    expect(page.locator(".pp-panel")).to_be_hidden()
    height = scroll_to(page, "Paragraph 20 of a long post.")

    server.blog.edit(f"{POSTS}/slow.md", "print('loss', 0.5)", f"{slow}print('loss', 0.25)".strip())
    live = page.locator(".pp-live")
    expect(live).to_contain_text("epoch one", **PATIENCE)
    expect(live).to_contain_text("bar 2")
    assert live.locator("pre").inner_text() == "epoch one\nbar 2"
    first = live.locator("b").inner_text()
    assert first.startswith("Running for ")
    expect(live.locator("b")).not_to_have_text(first)
    expect(page.locator(".pp-panel")).to_contain_text("Running… At line 12, for")
    old = page.locator(".pp-old")
    assert old.all_inner_texts() == ["loss 0.5", "", "1"]
    assert old.nth(1).locator("img").count() == 1
    expect(old.first).to_have_css("opacity", "0.45")
    assert height_of(page, "Paragraph 20 of a long post.") == pytest.approx(height, abs=2)

    go.touch()
    expect(page.locator(".pp-panel")).to_contain_text("Preview. Run from line 12.", **PATIENCE)
    expect(page.locator(".pp-panel")).to_be_hidden(**PATIENCE)
    page.wait_for_load_state()
    expect(page.locator("samp")).to_have_text("epoch one\nloss 0.25")
    assert height_of(page, "Paragraph 20 of a long post.") == pytest.approx(height, abs=2)
    assert tab.problems() == []


def indented(text):
    return "".join(f"    {line}\n" for line in text.splitlines())


@pytest.mark.parametrize(
    ("body", "words", "target"),
    [
        ("So $x = `{python} gone`$.", "the inline value `gone` raised NameError", ".pp-problem"),
        ("??? note\n" + indented(cell("1 / 0")), "raised ZeroDivisionError", ".pp-problem"),
        (
            '=== "One"\n\n    Fine.\n\n=== "Two"\n' + indented(cell("{}['key']")),
            "raised KeyError",
            ".pp-problem",
        ),
        ("??? note\n\n    ![A plot](gone.png)", "`gone.png` leads nowhere", "img.pp-broken"),
        ("[There](other.md#nowhere)", "names an anchor that", "a.pp-broken"),
    ],
    ids=["formula", "fold", "tab", "picture", "link"],
)
def test_a_problem_is_listed_at_the_top_and_linked(server, visit, request, body, words, target):
    name = request.node.callspec.id
    server.blog.post(name, f"{PROSE}{body}\n")
    server.shows(name, "pp-problem" if target == ".pp-problem" else "Paragraph 39")
    page = visit(f"{server.url}{name}/", width=PHONE).page
    link = page.locator(".pp-panel a")
    expect(link).to_contain_text(words, **PATIENCE)
    expect(link).to_contain_text(f"{name}.md:")
    expect(page.locator(".pp-panel summary")).to_have_text("1 problem")
    expect(link).to_be_in_viewport()
    expect(page.locator(target)).not_to_be_in_viewport()
    link.click()
    expect(page.locator(target)).to_be_in_viewport()
    server.blog.write({f"{POSTS}/{name}.md": None})


def test_a_misspelt_option_shows_at_its_cell_and_the_place_outlasts_any_error(server, visit):
    path, mark = f"{POSTS}/option.md", "Paragraph 38 of a long post."
    fold = "??? note\n\n    Opened by the author.\n\n"
    server.blog.post(
        "option", PROSE + fold + cell("print('o' + 'ld')", echo=True) + "More.\n\n" * 30
    )
    server.shows("option", "<samp>old")
    page = visit(f"{server.url}option/").page
    page.locator("details.note summary").click()
    height = scroll_to(page, mark)

    server.blog.edit(path, "echo: true\nprint('o' + 'ld')", "evl: false\nprint('n' + 'ew')")
    problem = page.locator(".pp-cell + .pp-old + .pp-problem")
    expect(problem).to_contain_text("unknown cell option `evl`", **PATIENCE)
    page.wait_for_load_state()
    expect(page.locator(".pp-old")).to_have_text("old")
    expect(page.get_by_text("Opened by the author.")).to_be_visible()
    assert height_of(page, mark) == pytest.approx(height, abs=2)

    server.blog.edit(path, "title: ", "title: one: ")
    expect(page.locator(".pp-panel")).to_contain_text("cannot read the front matter", **PATIENCE)
    page.wait_for_load_state()
    text = server.blog.read(path).replace("title: one: ", "title: ").replace("evl", "warning")
    server.blog.write({path: text.replace("Paragraph 3 ", "Added.\n\nAbove.\n\nParagraph 3 ")})
    expect(page.get_by_text("new", exact=True)).to_be_visible(**PATIENCE)
    page.wait_for_load_state()
    assert height_of(page, mark) == pytest.approx(height, abs=2)
