"""Proofpages beside its peers, on the steps that an author waits for."""

import random
import re
import sys
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

import corpora
from measure import megabytes, replace, served, timed, wait_until_idle
from tools import EXECUTING, OURS, PLAIN, PROOFPAGES, install_peers

# A step that takes longer than this is run once.
PATIENCE, SERVED_PATIENCE = 45, 20
STALE_AFTER = 90
EDITS = {"prose edit": "prose", "cell edit": "cell", "shared module edit": "shared"}
# Each blog's posts, peers and steps. A step is a build, or a served edit.
BLOGS = {
    "A": (corpora.tensorflow_posts, EXECUTING, ["cold", "prose", "cell", "shared"]),
    "B": (corpora.prose_posts, PLAIN, ["cold", "prose"]),
    "C": (corpora.training_post, EXECUTING, ["cell"]),
}
STEPS = ["cold", *EDITS.values(), *(f"served-{kind}" for kind in EDITS.values()), "floor"]


def _shows(tool, root, entries, *texts):
    pages = ((root / tool.page.format(entry.name)).read_text() for entry in entries)
    return all(text in page for page in pages for text in texts)


def _edit(tool, root, entry, kind, turn):
    """Changes a marker, and returns what a right page then shows."""
    path = root / ("code/shared.py" if kind == "shared" else tool.post.format(entry.name))
    replace(path, f"{kind}-{turn}", marker := f"{kind}-{turn + 1}")
    return marker if kind == "prose" else marker.upper()


def _builds(tool, root, entries, repeats, wanted):
    """For each step its samples, or None if the pages came out stale."""
    steps = defaultdict(list)
    proof = ["SHARED-0", "CELL-0", "<img"] if entries[0].cells else ['class="highlight"']
    for _ in range(repeats if "cold" in wanted else 1):
        tool.lay_out(root, entries)
        steps["cold build"].append(sample := timed(tool.command, root))
        assert _shows(tool, root, entries, "prose-0", *proof), f"{tool.name} left outputs out"
        if sample[0] > PATIENCE:
            break
    for step, kind in EDITS.items():
        for turn in range(repeats if kind in wanted else 0):
            marker = _edit(tool, root, entries[3], kind, turn)
            steps[step].append(sample := timed(tool.command, root))
            if not _shows(tool, root, entries if kind == "shared" else entries[3:4], marker):
                steps[step] = None
            if steps[step] is None or sample[0] > PATIENCE:
                break
    return steps


def _served(tool, root, entries, repeats, wanted):
    """The same for edits under the tool's own server."""
    tool.lay_out(root, entries)
    steps, rng = defaultdict(list), random.Random(0)
    edited, trains = entries[min(3, len(entries) - 1)], len(entries) == 1
    with served(root, tool) as (pid, shown):
        for entry in entries[:20]:
            shown(entry.name, "CELL-0" if entry.cells else "prose-0")
        for step, kind in ((f"{step}, served", kind) for step, kind in EDITS.items()):
            for turn in range(2 * repeats + 1 if f"served-{kind}" in wanted else 0):
                wait_until_idle(pid)
                # Out of step with its polling. After training, our clean run is then under way.
                time.sleep((4 if trains else 1) + rng.random())
                marker = _edit(tool, root, edited, kind, turn)
                affected = entries if kind == "shared" else [edited]
                try:
                    seconds = sum(shown(entry.name, marker, STALE_AFTER) for entry in affected)
                except TimeoutError:
                    steps[step] = None
                    break
                steps[step].append((seconds, megabytes(pid)))
                print(f"{tool.name}, {step}: {seconds:.2f} s", file=sys.stderr)
                if took := re.search(r"TOOK (\d+\.\d+)", shown.page):
                    steps["that cell alone"].append((float(took[1]), 0))
                if seconds > SERVED_PATIENCE:
                    break
        if "served-prose" in wanted and not edited.cells:
            # Each edit meets whatever the one before has left to do.
            for turn in range(2 * repeats + 1, 6 * repeats + 3):
                time.sleep(3 * rng.random())
                seconds = shown(edited.name, _edit(tool, root, edited, "prose", turn), STALE_AFTER)
                steps["prose edit within 3 s of the last, served"].append((seconds, megabytes(pid)))
                print(f"{tool.name}, edit after edit: {seconds:.2f} s", file=sys.stderr)
    return steps


def _seconds(samples):
    return median(seconds for seconds, _ in samples)


def _cell(samples):
    if not samples:
        return "stale" if samples is None else ""
    memory = max(memory for _, memory in samples)
    return f"{_seconds(samples):.2f} s" + f", {memory:,.0f} MB" * bool(memory)


def compare(blog, root, repeats, only, steps):
    """Prints a table. `only` names peers, and `steps` some of STEPS; None means all."""
    make, peers, kinds = BLOGS[blog]
    entries, asked = make(), set(steps or STEPS)
    peers = [peer for peer in peers if only is None or peer.name in only]
    install_peers(peers)
    builds = asked & set(kinds) if blog != "C" else set()
    edits = asked & {f"served-{kind}" for kind in kinds}
    results = {tool.name: {} for tool in (PROOFPAGES, *peers)}
    for tool in (PROOFPAGES, *peers):
        if builds:
            results[tool.name] |= _builds(tool, root, entries, repeats, builds)
        if edits:
            results[tool.name] |= _served(tool, root, entries, repeats, edits)

    print(f"\n| Blog {blog} | {' | '.join(results)} | Ratio to the fastest peer |")
    print("|---" * (len(results) + 2) + "|")
    for step, ours in results["Proofpages"].items():
        samples = [each.get(step, []) for each in results.values()]
        theirs = [_seconds(each) for each in samples[1:] if each]
        ratio = f"{_seconds(ours) / min(theirs):.2f}" if ours and theirs else ""
        print(f"| {step} | {' | '.join(map(_cell, samples))} | {ratio} |", flush=True)
    if blog == "A" and "floor" in asked:
        PROOFPAGES.lay_out(root, entries)
        bare = [OURS / "python", Path(__file__).with_name("floor.py")]
        seconds = _seconds(timed(bare, root) for _ in range(repeats))
        print(f"\nThe cells alone, each post in a bare fork: {seconds:.2f} s")
