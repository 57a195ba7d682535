import random
import re
import subprocess
import sys
from html import unescape

import pytest

from proofpages.findings import Fault, Place
from proofpages.memo import Memo
from proofpages.render.citations.bibliography import load


@pytest.fixture
def read(tmp_path):
    def read(*sources):
        paths = [(tmp_path / f"{index}.bib", f"{index}.bib") for index in range(len(sources))]
        for (path, _), source in zip(paths, sources, strict=True):
            path.write_bytes(source if isinstance(source, bytes) else source.encode())
        memo = Memo(tmp_path / "cache")
        entries = dict(load(paths, memo))
        memo.save()
        return entries

    return read


EXPORTS = {
    "arXiv": (
        """@misc{k,
      title={A Title: With a Colon},
      author={Author One and Author Two and Author Three},
      year={2020},
      eprint={1703.10593},
      archivePrefix={arXiv},
      primaryClass={cs.CV},
      url={https://arxiv.org/abs/1703.10593},
}""",
        "Author One, Author Two and Author Three (2020). A Title: With a Colon. arXiv:1703.10593",
        "https://arxiv.org/abs/1703.10593",
    ),
    "Google Scholar": (
        """@article{k, title={Is it so?}, author={One, Author and others},
        journal={arXiv preprint arXiv:1607.08022}, year={2016}}""",
        "Author One et al. (2016). Is it so? arXiv:1607.08022",
        "https://arxiv.org/abs/1607.08022",
    ),
    "Zotero": (
        r"""@article{k,
	title = {Deep {Nets} \& {Co}},
	volume = {5}, number = {2}, pages = {1--9},
	url = {https://example.org/a%20b},
	doi = {10.1000/a\_b<1>},
	abstract = {About 5% of "all" me@example.org},
	journal = {Journal of {Tests}},
	author = {One, Author and Two, Author},
	month = jun, year = {2019}, publisher = {Press},
	file = {PDF:C\:\\Users\\a.pdf:application/pdf},
}""",
        "Author One and Author Two (2019). Deep Nets & Co. Journal of Tests, 5(2), 1–9. "
        "doi:10.1000/a_b<1>",
        "https://doi.org/10.1000/a_b%3C1%3E",
    ),
    "BibLaTeX": (
        """@Online{k, title = {Main}, subtitle = {Sub}, date = {2021-03-04}, % a remark
        author = {family=One, given=Author, prefix=van der, useprefix=true},
        journaltitle = {Notes}, eprint = {123}, eprinttype = {pmid},
        url = {https://example.org/~a/?b=1&c=2--3}}""",
        "Author van der One (2021). Main: Sub. Notes. example.org/~a/?b=1&c=2--3",
        "https://example.org/~a/?b=1&c=2--3",
    ),
    "Crossref": (
        "@book{k, title={T}, DOI={https://doi.org/10.1/x}, editor={One, A.}, month=June, "
        "publisher={Press}, year=2001, year=2002}",
        "A. One, editor (2001). T. Press. doi:10.1/x",
        "https://doi.org/10.1/x",
    ),
    "abbreviations and a parent": (
        """Kept by me@example.org
        % @article{old,
        @comment{jabref-meta: databaseType:bibtex;}
        @preamble{"x"} @String{Conf = "Meeting"}
        @inproceedings{k, author = "One, A.", title = "100% sure", crossref = {p}}
        @proceedings{p, title = conf # " 3", year = 1999, doi = {10.1/whole}}""",
        "A. One (1999). 100% sure. Meeting 3.",
        None,
    ),
    "thesis": (
        "@phdthesis{k, author={A. One}, title={T}, school={School}, year=2000}",
        "A. One (2000). T. PhD thesis, School.",
        None,
    ),
    "web page": (
        r"@misc{k, title={Tool}, howpublished={\url{https://example.org/a_b}}}",
        "Tool. (n.d.). example.org/a_b",
        "https://example.org/a_b",
    ),
    "not a web address": ("@article{k, author={}, url={javascript:go()}}", "k. (n.d.).", None),
}


@pytest.mark.parametrize(("source", "text", "link"), EXPORTS.values(), ids=EXPORTS)
def test_exports(read, source, text, link):
    entry = read(source)["k"]
    assert entry.text == text == unescape(re.sub("<[^>]*>", "", entry.html))
    assert [unescape(href) for href in re.findall('href="(.*?)"', entry.html)] == [link] * bool(
        link
    )
    assert read("\ufeff" + source.replace("\n", "\r\n"))["k"] == entry


@pytest.mark.parametrize(
    ("authors", "short"),
    [
        ("One, Author", "One"),
        ("Author One AND\n Author de la Two", "One and de la Two"),
        ("A One and B Two and C Three", "One et al."),
        ("One, Jr., Author and others", "One et al."),
        ("{Research and Testing Group}", "Research and Testing Group"),
        ("A One, B Two, C Three, D Four", "A One et al."),
        (" and ".join(f"A N{index}" for index in range(3000)), "N0 et al."),
        (r"Author {\"O}ne and Author Tw{\o}", "Öne and Twø"),
        ("作者", "作者"),
    ],
    ids=lambda value: value[:20],
)
def test_short_authors(read, authors, short):
    entry = read(f"@misc{{k, author={{{authors}}}}}")["k"]
    assert entry.authors == short
    assert len(entry.text) < 200


@pytest.mark.parametrize(
    ("tex", "text"),
    [
        (
            r"\'e {\`a} \^{o} \"{\i} {\'\i} \~n \c{c} \v s \H{o} {\ss} \L{}x",
            "é à ô ï í ñ ç š ő ß Łx",
        ),
        (r"$\beta$-{VAE} in $\mathbb{R}^{3}$, $\ell_1$", "β-VAE in R³, ℓ₁"),
        (r"\emph{A} {\bf b}~c --- ``d'' 5\% \textless{}", "A b c — “d” 5% <"),
        (r"From $5 to $6 by \unknown{x}", r"From $5 to $6 by \unknown x"),
    ],
)
def test_tex_becomes_text(read, tex, text):
    assert read(f"@misc{{k, title={{{tex}}}}}")["k"].authors == text


def test_fields_stay_text(read):
    names = ["author", "title", "journal", "volume", "pages", "year", "type", "school"]
    fields = ", ".join(f"{name}={{<b>&}}" for name in names)
    html = read(f'@misc{{k, {fields}, url={{https://example.org/"><b>}}}}')["k"].html
    assert re.findall(r"<(\w+)", html) == ["i", "a"]
    assert html.count('"') == 2


@pytest.mark.parametrize(
    ("source", "line", "words"),
    [
        ("\n@misc{a,\n title={T}\n year=1}", 4, "missing comma"),
        ("\n@misc{a,\n title={T,\n year=1\n}\n\n@misc{b}", 2, "never ends"),
        ("@misc{b}\n@misc{a,\n title={T", 2, "never ends"),
        ("@misc{a,\n journal = apj}", 2, "`apj` is not a defined abbreviation"),
        ("@misc{a, year=1}\n\n@misc{a, year=2}", 3, "another work, at 0.bib:1"),
        (b"\n@misc{a, title={\xe9}}", 2, "not UTF-8"),
    ],
)
def test_mistakes_are_found_at_their_line(read, source, line, words):
    with pytest.raises(Fault, match=re.escape(words)) as caught:
        read(source)
    assert caught.value.findings[0].place == Place("0.bib", line)


def test_a_key_may_repeat_only_for_the_same_work(read):
    assert list(read("@misc{a, year=1}", "@misc{a,\nyear={1}}")) == ["a"]
    with pytest.raises(Fault, match=r"1\.bib:1: .* at 0\.bib:1"):
        read("@misc{a, year=1}", "@misc{a, year=2}")


def test_a_missing_file(tmp_path):
    with pytest.raises(Fault, match=r"gone\.bib:1: .* does not exist"):
        load([(tmp_path / "gone.bib", "gone.bib")], tmp_path)


def test_damaged_files_give_entries_or_findings(read):
    chance = random.Random(0)
    for _ in range(400):
        source = list(chance.choice(list(EXPORTS.values()))[0])
        for _ in range(3):
            source[chance.randrange(len(source))] = chance.choice([*'{}",\\$@%=~', "", " and "])
        source = "".join(source)
        try:
            assert all(entry.authors and entry.year for entry in read(source).values())
        except Fault as fault:
            assert 1 <= fault.findings[0].place.line <= source.count("\n") + 1


PARENTS = """
@proceedings{cvpr17, title={Vision}, subtitle={Tenth Meeting}, year=2017, url={https://x.org/all}}
@proceedings{two, crossref={all}, title={Part Two}}
@mvproceedings{all, title={Annals}, date={1990}, editor={E. Ditor}}
@periodical{issue, title={Letters}, volume=3, number=4, date={2001-02}}
@article{first, author={A. One}, title={Same}, subtitle={Work}, journal={J}, year=1980}
@xdata{press, publisher={Press}} @xdata{when, year=1950} @xdata{both, xdata={press, WHEN}}
@xdata{the-lab, author={A. One and B. Two}}
@misc{hen, crossref={egg}, year=1} @misc{egg, crossref={hen}, title={Egg}}
"""
HEIRS = {
    "inproceedings{k, crossref={CVPR17}": "T. (2017). Vision: Tenth Meeting.",
    "inproceedings{k, crossref={cvpr17}, date={2018-01-02}": "T. (2018). Vision: Tenth Meeting.",
    "inproceedings{k, crossref={two}": "E. Ditor, editor (1990). T. Part Two.",
    "inproceedings{k, crossref={all}, year=1991": "E. Ditor, editor (1991). T. Annals.",
    "article{k, crossref={issue}": "T. (2001). Letters, 3(4).",
    "article{k, crossref={first}, journaltitle={K}": "A. One (1980). T: Work. K.",
    "book{k, xdata={both}": "T. (1950). Press.",
    "book{k, xdata={when}, crossref={all}, year=3": "E. Ditor, editor (1950). T. Annals.",
    "book{k, author={C. Three and xdata=the-lab-author-2}": "C. Three and B. Two (n.d.). T.",
    "book{k, author={xdata=the-lab-author}": "A. One and B. Two (n.d.). T.",
    "collection{k, booktitle={T}, publisher={P}": "T. (n.d.). P.",
    "misc{k, crossref={egg}": "T. (1).",
    "misc{k, crossref={absent}": "T. (n.d.).",
}


@pytest.mark.parametrize(("start", "text"), HEIRS.items())
def test_fields_are_inherited_within_a_file_and_across_files(read, start, text):
    heir = f"@{start}, title={{T}}}}"
    assert read(heir + PARENTS)["k"].text == read(PARENTS, heir)["k"].text == text


def test_data_for_other_entries_cannot_be_cited(read):
    assert "press" not in read(PARENTS)


def test_a_rebuild_does_without_pybtex(read, tmp_path):
    script = """
import pathlib, sys
from proofpages.memo import Memo
from proofpages.render.citations.bibliography import load
print(load([(pathlib.Path("0.bib"), "0.bib")], Memo(pathlib.Path("cache")))["k"].year)
print("pybtex" in sys.modules)
"""
    read("@misc{k, year=2001}")
    read("@misc{k, year=2002}")
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert output.split() == ["2002", "False"]
