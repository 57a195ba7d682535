"""What the further runs of `accept` excuse, refuse and leave behind."""

import json
import sqlite3
from contextlib import closing

import pytest

from blogs import POSTS, Blog, cell

RESUMES = """
    import pathlib
    saved = pathlib.Path("epochs.txt")
    epochs = int(saved.read_text()) + 1 if saved.exists() else 1
    saved.write_text(str(epochs))
    print(f"accuracy {1 - 0.2 / epochs:.2f}")
"""
TIMES = "import time\nstart = time.time()\nprint(f'{time.time() - start:.7f}')\n"
# It ends with its connection open, so the row is in the write-ahead log.
INSERTS = """
    import sqlite3
    db = sqlite3.connect("runs.db", isolation_level=None)
    db.executescript("pragma journal_mode=wal; create table if not exists t(x)")
    db.execute("insert into t values (1)");
"""
SAVES = "import random\nopen(f'draw{1}.txt', 'w').write(str(random.SystemRandom().random()));"


@pytest.fixture(scope="module")
def accepted(tmp_path_factory):
    blog = Blog(tmp_path_factory.mktemp("varying") / "blog")
    blog.post("resumes", cell(RESUMES))
    blog.post("times", cell(TIMES + "open('log.txt', 'w').close()"))
    blog.post("draws", cell("import random\nrandom.Random().random()", compare=False) + cell(TIMES))
    blog.post("inserts", cell(INSERTS))
    blog.post("saves", cell("1", compare=False) + cell(SAVES) + "[It](draw1.txt)")
    blog.said = blog.accept(expect=1).text
    return blog


def test_what_follows_from_a_posts_own_files_is_not_taken_for_a_timing(accepted):
    assert "resumes.md:7: this cell is not repeatable: it gives other output once" in accepted.said
    assert "- accuracy 0.80\n  + accuracy 0.90" in accepted.said
    assert "times.md: recorded" in accepted.said


def test_an_uncompared_random_cell_leaves_timings_allowed(accepted):
    assert "draws.md: recorded" in accepted.said


def test_another_cells_option_does_not_exempt_a_saved_file(accepted):
    assert f"the saved file {POSTS}/draw1.txt is not repeatable" in accepted.said


def test_files_are_left_as_the_first_run_wrote_them(accepted):
    assert accepted.read(f"{POSTS}/epochs.txt") == "1"
    with closing(sqlite3.connect(accepted.root / POSTS / "runs.db")) as db:
        assert db.execute("select count(*) from t").fetchone() == (1,)


def test_changed_private_data_is_not_taken_for_another_machines_rounding(blog, tmp_path):
    data = tmp_path / "score.txt"
    data.write_text("0.91")
    blog.post("a", cell(f"print(open({json.dumps(str(data))}).read())")).accept()
    data.write_text("0.92")
    blog.env["OMP_NUM_THREADS"] = "3"
    assert "- 0.91\n  + 0.92" in blog.check(expect=1).text


def test_a_profile_s_times_may_vary_even_if_two_runs_print_the_same(blog):
    blog.post("a", cell("%prun -l 1 -s cumulative sum(range(10))"))
    assert "a report of timings: 4 function calls" in blog.accept().text
    blog.check()
