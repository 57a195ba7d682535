"""`check --since` after one post changed among a hundred, against a full check."""

import subprocess

import corpora
from measure import replace, timed
from tools import OURS, PROOFPAGES

COMMAND, POSTS = OURS / "proofpages", 100


def _git(root, *words):
    who = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.org"]
    subprocess.run(["git", *who, *words], cwd=root, check=True, capture_output=True)


def prepare(root):
    """The posts import TensorFlow, run a small network and plot."""
    PROOFPAGES.lay_out(root, corpora.tensorflow_posts(POSTS))
    timed([COMMAND, "accept"], root)
    for words in (["init"], ["add", "."], ["commit", "-m", "Base"]):
        _git(root, *words)
    replace(root / "docs/blog/posts/p0000.md", "cell-0", "cell-1")
    timed([COMMAND, "accept", "p0000"], root)


def _alone(root):
    """Seconds for the changed post's cells in a bare Python: the least that a check can take."""
    start = "import gc, os, sys\ngc.disable()\nsys.path.append('code')"
    start += "\nos.environ['MPLBACKEND'] = 'agg'"
    end = "plt.savefig(os.devnull, format='png')\nos._exit(0)"
    code = "\n".join([start, *corpora.tensorflow_posts(POSTS)[0].cells, end])
    return timed([OURS / "python", "-c", code], root)[0]


def report(root):
    full, since = (timed([COMMAND, "check", *more], root)[0] for more in ([], ["--since", "HEAD"]))
    alone = _alone(root)
    print("\n| Step | Full check | `check --since` | Ratio | That post alone | Ratio |")
    print("|---|--:|--:|--:|--:|--:|")
    figures = " | ".join(f"{seconds:.1f} s | {seconds / full:.2f}" for seconds in (since, alone))
    print(f"| One post changed among {POSTS} | {full:.1f} s | {figures} |")
