"""Times a blog of prose with each patch for speed left out in turn.

python tests/benchmarks/speedups.py [--posts 300] [--runs 2] [--cpu] [NAME ...]
"""

import argparse
import os
import shutil
import tempfile
import time
from pathlib import Path
from statistics import median

from corpora import prose_posts
from measure import replace, served, timed
from tools import PROOFPAGES

IN_BUILDS = ["conversions", "workers", "search", "excerpts", "post-list", "frames", "front-matter"]
IN_BUILDS += ["icons", "bytecode", "gc"]
IN_SERVER = ["page-ahead", "page-order", "notices"]


def build_times(root, runs):
    """Seconds from an empty cache, and the best of `runs` with nothing changed."""
    shutil.rmtree(root / ".cache", ignore_errors=True)
    cold, _ = timed(PROOFPAGES.command, root)
    return cold, min(timed(PROOFPAGES.command, root)[0] for _ in range(runs))


def processor_time(root, runs):
    """The least for a rebuild in `runs`. A busy machine changes it less than the clock's time."""
    times = []
    for _ in range(runs):
        before = os.times()
        timed(PROOFPAGES.command, root)
        after = os.times()
        times.append(sum(after[2:4]) - sum(before[2:4]))  # of child processes, user and system
    return min(times)


def edit_time(root, name):
    """Median seconds from saving a post until the server returns it."""
    path, times = root / PROOFPAGES.post.format(name), []
    with served(root) as (_, shown):
        shown(name, "prose-0")
        for turn in range(5):
            shown("search/search_index.json", "docs")  # the last file of a build
            time.sleep(1.2 if turn == 0 else 0.5 + turn / 9)  # at another point of the polling
            replace(path, f"prose-{turn}", f"prose-{turn + 1}")
            times.append(shown(name, f"prose-{turn + 1}"))
    replace(path, "prose-5", "prose-0")
    return median(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["none", *IN_BUILDS, *IN_SERVER, "1"])
    parser.add_argument("--posts", type=int, default=300)
    parser.add_argument("--runs", type=int, default=2)
    parser.add_argument("--cpu", action="store_true")
    args = parser.parse_args()
    entries = prose_posts(args.posts)
    if not args.cpu:
        print("| Left out | Cold build | Rebuild | Served edit |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "blog")
        PROOFPAGES.lay_out(root, entries)
        timed(PROOFPAGES.command, root)
        for name in args.names:
            os.environ["PROOFPAGES_PLAIN"] = name
            if args.cpu:
                print(f"{name}: {processor_time(root, args.runs):.2f} s", flush=True)
                continue
            cold = again = edit = ""
            if name not in IN_SERVER:
                cold, again = (f"{seconds:.2f} s" for seconds in build_times(root, args.runs))
            if name in ("none", *IN_SERVER):
                edit = f"{edit_time(root, entries[args.posts // 2].name):.2f} s"
            print(f"| {name} | {cold} | {again} | {edit} |", flush=True)


if __name__ == "__main__":
    main()
