"""The site's part of the gate: it builds strictly, and every link lands."""

import logging
import re
import tempfile
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from proofpages.findings import Finding, Place
from proofpages.project import Project
from proofpages.run.model import Run
from proofpages.site import host
from proofpages.site.broken_links import broken_links
from proofpages.site.build import Build
from proofpages.site.config import listening, project_of, read_config
from proofpages.site.sources import Sources, open_memo, read_sources


def survey(config_file: Path) -> tuple[Project, Sources]:
    """Returns the project and its pages, without building anything."""
    config = read_config(config_file)
    project = project_of(config)
    memo = open_memo(project)
    sources = read_sources(host.get_files(config), config, project, memo)
    memo.save()  # The build that follows need not read the posts again.
    return project, sources


class _Observer(host.BasePlugin):
    """Notes each build, as there is one for each language, and each warning."""

    def __init__(self) -> None:
        self.plugin: Any = None
        self.page = ""
        self.builds: list[Build] = []
        # With the page that was being converted, if it is about a link.
        self.warnings: dict[str, str] = {}

    def hear(self, record: logging.LogRecord) -> None:
        self.warnings[record.getMessage()] = self.page if record.name == host.link_log.name else ""

    def on_pre_build(self, *, config: host.MkDocsConfig) -> None:
        self.builds.append(self.plugin.build)

    def on_pre_page(self, page: host.Page, /, **_: Any) -> None:
        self.page = page.file.src_uri

    def on_env(self, env: Any, /, *, config: host.MkDocsConfig, files: host.Files) -> None:
        config.validation.links.anchors = logging.DEBUG  # We check these, and know their lines.


def verify(config_file: Path, runs: dict[str, "Future[Run]"]) -> list[Finding]:
    """Build the site aside from these runs. Posts without one are built without their outputs."""
    observer, findings = _Observer(), list[Finding]()
    with tempfile.TemporaryDirectory() as folder, listening(logging.WARNING, observer.hear):
        config = read_config(config_file, site_dir=folder, strict=False)
        observer.plugin = config.plugins["proofpages"]
        config.plugins["proofpages/observer"] = observer
        config.plugins.on_startup(command="build", dirty=False)
        observer.plugin.given = runs
        try:
            host.build(config)
            for done in observer.builds:
                unrun = {post.uri for post in done.posts if post.cells and post.name not in runs}
                broken = broken_links(done, Path(folder), done.posts, unrun)
                findings += [finding for _, finding in broken]
        except host.MkDocsException:
            pass  # It has been logged.
        finally:
            observer.plugin.given = None
            config.plugins.on_shutdown()
    # The host's word on a page's links adds nothing to ours, and none counts before it has run.
    faulty = {finding.place.path for finding in findings}
    posts = (post for done in observer.builds for post in done.posts)
    settled = {p.uri for p in posts if p.name in faulty or (p.cells and p.name not in runs)}
    remedy = f"`{host.PROGRAM} build --strict` fails until this is mended."
    for message, page in observer.warnings.items():
        if page not in settled:
            place = re.match(r"(?:\S+ - +)?([^\n:]+):(?:cell (\d+):)?(\d+): ", message)
            where = Place(config_file.name)
            if place:
                where = Place(place[1], int(place[3]), int(place[2] or 0))
            problem, _, rest = message[place.end() if place else 0 :].partition("\n")
            findings.append(Finding(where, problem, remedy, rest))
    own = [finding for done in observer.builds for finding in done.findings]
    return list(dict.fromkeys(own + findings))
