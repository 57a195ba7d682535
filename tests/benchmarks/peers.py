"""Proofpages beside its peers, on the steps that an author waits for."""

import random
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

import corpora
from measure import megabytes, replace, served, timed
from tools import EXECUTING, OURS, PLAIN, PROOFPAGES

# A step that takes longer than this is run once.
PATIENCE = 45
EDITS = {"prose edit": "prose", "cell edit": "cell", "shared module edit": "shared"}


def _shows(tool, root, entries, *texts):
    pages = ((root / tool.page.format(entry.name)).read_text() for entry in entries)
    return all(text in page for page in pages for text in texts)


def _edit(tool, root, entry, kind, turn):
    """Changes a marker, and returns what a right page then shows."""
    path = root / ("code/shared.py" if kind == "shared" else tool.post.format(entry.name))
    replace(path, f"{kind}-{turn}", marker := f"{kind}-{turn + 1}")
    return marker if kind == "prose" else marker.upper()


def _builds(tool, root, entries, repeats):
    """For each step its samples, or None if the pages came out stale."""
    steps = defaultdict(list)
    proof = ["SHARED-0", "CELL-0", "<img"] if entries[0].cells else ['class="highlight"']
    for _ in range(repeats):
        tool.lay_out(root, entries)
        steps["cold build"].append(sample := timed(tool.command, root))
        assert _shows(tool, root, entries, "prose-0", *proof), f"{tool.name} left outputs out"
        if sample[0] > PATIENCE:
            break
    for step, kind in EDITS.items() if entries[0].cells else [("prose edit", "prose")]:
        for turn in range(repeats):
            marker = _edit(tool, root, entries[3], kind, turn)
            steps[step].append(sample := timed(tool.command, root))
            if not _shows(tool, root, entries if kind == "shared" else entries[3:4], marker):
                steps[step] = None
            if steps[step] is None or sample[0] > PATIENCE:
                break
    return steps


def _served(root, entries, kind, repeats):
    PROOFPAGES.lay_out(root, entries)
    samples, rng = [], random.Random(0)
    with served(root) as (pid, shown):
        for entry in entries[:20]:
            shown(entry.name, "CELL-0" if entry.cells else "prose-0")
        for turn in range(2 * repeats + 1):
            time.sleep(2 + rng.random())  # Lets it go idle, out of step with its polling.
            marker = _edit(PROOFPAGES, root, entries[3], kind, turn)
            affected = entries if kind == "shared" else entries[3:4]
            samples.append((sum(shown(entry.name, marker) for entry in affected), megabytes(pid)))
    return samples


def _seconds(samples):
    return median(seconds for seconds, _ in samples)


def _cell(samples):
    if samples is None:
        return "stale"
    return f"{_seconds(samples):.2f} s, {max(memory for _, memory in samples):,.0f} MB"


def compare(blog, root, repeats, only):
    entries = corpora.tensorflow_posts() if blog == "A" else corpora.prose_posts()
    peers = [t for t in (EXECUTING if blog == "A" else PLAIN) if not only or t.name in only]
    results = {tool.name: _builds(tool, root, entries, repeats) for tool in (PROOFPAGES, *peers)}
    # The peers' figure for a served edit is their rebuild, which leaves out their watching.
    for step in EDITS if blog == "A" else ["prose edit"]:
        for steps in results.values():
            steps[f"{step}, served"] = steps[step]
        results["Proofpages"][f"{step}, served"] = _served(root, entries, EDITS[step], repeats)

    print(f"\n| Blog {blog} | {' | '.join(results)} | Ratio to the fastest peer |")
    print("|---" * (len(results) + 2) + "|")
    for step, ours in results["Proofpages"].items():
        theirs = [_seconds(results[peer.name][step]) for peer in peers if results[peer.name][step]]
        ratio = f"{_seconds(ours) / min(theirs):.2f}" if theirs else ""
        print(f"| {step} | {' | '.join(_cell(r[step]) for r in results.values())} | {ratio} |")
    if blog == "A":
        PROOFPAGES.lay_out(root, entries)
        bare = [OURS / "python", Path(__file__).with_name("floor.py")]
        seconds = _seconds(timed(bare, root) for _ in range(repeats))
        print(f"\nThe cells alone, each post in a bare fork: {seconds:.2f} s")
