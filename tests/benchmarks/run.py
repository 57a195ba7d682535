"""`make bench`. Prints Markdown tables. Run nothing else on the machine meanwhile."""

import argparse
import os
import platform
import subprocess
import sys
import tempfile
from pathlib import Path

import clone
import growth
import peers
import since
from tools import REPOSITORY

PARTS = ("A", "B", "C", "since", "clone", "growth", "memory", "networks")

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--peers", nargs="*", help="only the peers with these names")
    parser.add_argument("--steps", nargs="+", choices=peers.STEPS, help="only these of A, B and C")
    parser.add_argument("--commits", nargs="+", default=["HEAD"], help="those that `clone` times")
    args = parser.parse_args()
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    subprocess.run([sys.executable, "-m", "compileall", "-q", REPOSITORY / "code"], check=True)
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "blog")
        for part in args.parts or PARTS:
            if part in peers.BLOGS:
                peers.compare(part, root, args.repeats, args.peers, args.steps)
            elif part == "since":
                since.prepare(root)
                since.report(root)
            elif part == "clone":
                clone.report(args.commits)
            elif part == "growth":
                growth.report(root)
            elif part == "memory":
                growth.memory_under_edits(root)
            else:
                subprocess.run(
                    [sys.executable, Path(__file__).with_name("networks.py")], check=True
                )
