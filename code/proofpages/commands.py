"""What each command does: the site finds the posts, and the core does the rest."""

import logging
import sys
from argparse import Namespace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from proofpages.drift import report
from proofpages.findings import UsageError, counted
from proofpages.run.progress import log

if TYPE_CHECKING:
    from proofpages.drift.scope import Scope
    from proofpages.run.kernels.pool import Pool


def _say(text: str) -> None:
    print(report.for_terminal(text), flush=True)


def set_up_log(verbose: bool) -> None:
    """Show the runner's lines."""
    log.handlers, log.propagate = [logging.StreamHandler(sys.stderr)], False
    log.setLevel(logging.DEBUG if verbose else logging.INFO)


def _scope(config: Path, names: list[str], shard: tuple[int, int] = (1, 1)) -> "Scope":
    from proofpages.drift.archives import strays
    from proofpages.drift.scope import select
    from proofpages.site.verify import survey

    project, sources = survey(config)
    scope = select(project, sources.posts, sources.faults, sources.drafts, names, shard)
    if scope.tidies:
        scope.findings += strays(project, sources.posts)
    return scope


def check(args: Namespace) -> int:
    if args.since is None:
        return _check(args, None)
    from proofpages.drift.head_start import early_pool
    from proofpages.run.kept.brief import Keeping

    with early_pool(args.config, args.since, Keeping.RECORDED) as pool:
        return _check(args, pool)


def _check(args: Namespace, pool: "Pool | None") -> int:
    from proofpages.drift import gate, since
    from proofpages.drift.archives import unchecked_count
    from proofpages.site.verify import verify

    scope = _scope(args.config, args.posts, args.shard)
    spared = since.Unaffected()
    if args.since is not None:
        spared = since.unaffected(scope.project, scope.posts, args.since, args.config)
    build_site = partial(verify, args.config)
    while True:
        findings, passed = gate.check(scope, build_site, spared, pool, thaw=args.all)
        pool = None  # It has been closed.
        # A post that ran may have written a file that another reads.
        before, spared = spared, since.still_unaffected(scope.project, spared)
        if len(spared.runs) == len(before.runs):
            break
    if args.json == "-":
        print(report.as_json(findings), end="")
        return int(bool(findings))
    if args.json:
        Path(args.json).write_text(report.as_json(findings), "utf-8")
    outcome = f"Check failed: {counted(len(findings), 'finding')}."
    if not findings:
        outcome = f"Check passed: {counted(len(scope.posts), 'page')}, {counted(passed, 'test')}."
    if spared.runs:
        outcome += f" Not run, as unaffected since {args.since}: {len(spared.runs)}."
    report.show(findings, outcome + unchecked_count(scope.posts), scope.project.root)
    return int(bool(findings))


def _accept(
    config: Path, names: list[str], refresh: bool = False, pool: "Pool | None" = None
) -> int:
    from proofpages.drift.accept import accept
    from proofpages.drift.archives import changes_since_saved, never_run

    scope = _scope(config, names)
    first_runs = never_run(scope.project, scope.posts)
    findings = accept(scope, _say, pool, refresh=refresh)
    for post in first_runs:
        for line in changes_since_saved(scope.project, post):
            _say(line)
    if findings:
        report.show(
            findings, f"Not accepted: {counted(len(findings), 'finding')}.", scope.project.root
        )
    return int(bool(findings))


def accept(args: Namespace) -> int:
    from proofpages.drift.head_start import early_pool
    from proofpages.run.kept.brief import Keeping

    with early_pool(args.config, "HEAD", Keeping.COMPUTE) as pool:
        return _accept(args.config, args.posts, args.refresh, pool)


def new(args: Namespace) -> int:
    from proofpages.adopt.new import new_post
    from proofpages.site.config import load_project

    project = load_project(args.config)
    path = new_post(project, " ".join(args.title), notebook=args.notebook, slides=args.slides)
    print(f"Wrote {project.name(path)}\nNext: make serve, then make accept and make check.")
    return 0


def init(args: Namespace) -> int:
    from proofpages.adopt.init import init_blog

    lines = init_blog(args.dir, args.source)
    code = _accept(args.dir / "mkdocs.yml", [])
    print(*lines, sep="\n")
    return code


def import_(args: Namespace) -> int:
    from proofpages.adopt.jekyll import import_site
    from proofpages.adopt.moving.move import kind_of, move_in
    from proofpages.site.verify import verify

    if kind_of(args.old):
        moved = move_in(args.old, args.new, args.source, partial(verify, runs={}))
        left, code = moved.findings, int(not moved.passes)
    elif (args.old / "_config.yml").is_file():
        moved, left = None, import_site(args.old, args.new, args.source)
        code = _accept(args.new / "mkdocs.yml", [])
    else:
        raise UsageError(
            f"{args.old} has no _quarto.yml and no _config.yml. "
            "Give the top folder of a Quarto website, a fastpages blog or a Jekyll site."
        )
    outcome = f"{counted(len(left), 'place')} to look at, listed above" if left else "all converted"
    for finding in left:
        _say(f"{finding}\n")
    print(f"Wrote {args.new}: {outcome}.")
    if moved:
        print(moved.summary)
    return code


def export(args: Namespace) -> int:
    from proofpages.site.export import export as write_export

    write_export(args.config, args.dir)
    print(f"Wrote {args.dir}. Build it there with: zensical build")
    return 0
