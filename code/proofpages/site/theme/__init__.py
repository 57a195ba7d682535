"""The site around the posts: layout, listings, feed and page assets.

Each job is a small MkDocs plugin. They leave plain data (text unescaped, addresses relative to the
site's root) at `page.meta["pp"]`, and the templates only lay it out, so that the same templates
work under a host that runs none of this code.
"""

from pathlib import Path
from typing import Any

from proofpages.site import host

TEMPLATES = Path(__file__).parent / "templates"


def install(config: host.MkDocsConfig) -> None:
    """Add the theme to a site. Call it from `on_config`; a second call changes nothing."""
    from proofpages.site.downloads import Downloads
    from proofpages.site.theme.assets import Assets

    if "proofpages/assets" in config.plugins:
        return
    config.plugins["proofpages/assets"] = Assets()
    config.plugins["proofpages/downloads"] = Downloads()
    if not host.is_material(config):
        return

    from proofpages.site.theme.aliases import Aliases
    from proofpages.site.theme.comments import check_comments
    from proofpages.site.theme.defaults import set_defaults
    from proofpages.site.theme.escaping import Escaping
    from proofpages.site.theme.feed import Feed
    from proofpages.site.theme.members import Members
    from proofpages.site.theme.navigation import Navigation
    from proofpages.site.theme.posts import Posts
    from proofpages.site.theme.previews import Previews
    from proofpages.site.theme.projects import Projects
    from proofpages.site.theme.search import Search
    from proofpages.site.theme.slides import Slides

    host.check_theme(config)
    check_comments(config)
    set_defaults(config)
    config.theme.dirs.insert(1 if config.theme.custom_dir else 0, str(TEMPLATES))
    # Those that read pages share one priority, so they run in this order: each builds on the last.
    jobs = (Members, Projects, Posts, Previews, Slides, Navigation, Aliases, Feed, Escaping)
    for job in (*jobs, Search):
        config.plugins[f"proofpages/{job.__name__.lower()}"] = job()


def reread(post: host.Post, config: host.MkDocsConfig, files: host.Files) -> None:
    """Bring up to date what a post's own page takes from its text, in a build that has ended."""
    jobs: Any = config.plugins
    jobs["proofpages/escaping"].restore_settings(config)
    for name in ("downloads", "posts", "previews", "escaping"):
        jobs[f"proofpages/{name}"].reread(post, config, files)
