"""Every name that we take from MkDocs and Material. Their forks answer to the same names."""

# ruff: noqa: F401

import atexit
import logging
import shutil
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import material
import mkdocs
from material.plugins.blog import plugin as blog_module
from material.plugins.blog.author import Author
from material.plugins.blog.plugin import BlogPlugin
from material.plugins.blog.structure import Archive, Category, Excerpt, Post, Profile, View
from mkdocs.commands import build as build_module
from mkdocs.commands.build import build
from mkdocs.config import config_options as option
from mkdocs.config import load_config
from mkdocs.config.base import Config
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import Abort, MkDocsException, PluginError
from mkdocs.livereload import LiveReloadServer
from mkdocs.plugins import BasePlugin, CombinedEvent, event_priority
from mkdocs.structure.files import File, Files, InclusionLevel, get_files
from mkdocs.structure.nav import Navigation
from mkdocs.structure.pages import Page
from mkdocs.structure.toc import AnchorLink, TableOfContents
from mkdocs.utils import clean_directory, get_relative_url, get_themes, write_file
from mkdocs.utils.yaml import get_yaml_loader, yaml_load

from proofpages.run import progress
from proofpages.run.inputs.packages import installed

# ProperDocs answers to `import mkdocs`, but its loggers have its own name.
PROGRAM = mkdocs.__name__
THEMES = ("material", "materialx")
JUPYTER, LIGHTBOX, REDIRECTS = "mkdocs-jupyter", "glightbox", "redirects"
EMOJI_MODULE = "material.extensions.emoji"
# Plugins that need no particular thread, and change neither templates nor finished pages.
_KNOWN_PLUGINS = (
    *("proofpages.", "mkdocs_jupyter."),
    *(f"material.plugins.{name}." for name in ("blog", "meta", "search", "tags")),
)

root_log = logging.getLogger(PROGRAM)
link_log = logging.getLogger(Page.__module__)
log = logging.getLogger(f"{PROGRAM}.plugins.proofpages")
progress.log.parent = log  # so that the host prints the runner's lines, and its -v reaches them
if PROGRAM != "mkdocs":
    logging.getLogger("mkdocs").parent = root_log  # for plugins, as its own command does


def is_tested() -> bool:
    """Whether CI runs this series of MkDocs or ProperDocs, and of Material (9) or MaterialX."""
    known_theme = material.__version__.startswith(("9.7.", "9.8.", "10.2."))
    return known_theme and mkdocs.__version__.startswith("1.6.")


def is_material(config: MkDocsConfig) -> bool:
    """Whether the site's theme is Material or MaterialX."""
    return config.theme.name in THEMES


def check_theme(config: MkDocsConfig) -> None:
    """Refuse a theme whose files the other one has overwritten."""
    version, _ = installed().get(f"mkdocs-{config.theme.name}", ("", ""))
    if version == material.__version__:  # The package's metadata is slow to read.
        return
    package: Any = get_themes()[str(config.theme.name)].dist
    if package.version != material.__version__:
        raise PluginError(
            "Material and MaterialX install into one folder, and the other one's files are there."
            f" Run: pip uninstall mkdocs-material mkdocs-materialx && pip install {package.name}"
        )


# MaterialX looks each post up in a table of dates, which lists only files that end in .md.
if _dates := getattr(blog_module, "load_dates_and_authors", None):
    blog_module.load_dates_and_authors = lambda *where: defaultdict(
        lambda: {"created": None}, _dates(*where)
    )


def theme_plugins(config: MkDocsConfig, name: str) -> list[Any]:
    """The enabled instances of one of the theme's own plugins, such as "blog" or "tags"."""
    prefixes = tuple(f"{theme}/{name}" for theme in THEMES)
    found = [plugin for key, plugin in config.plugins.items() if key.startswith(prefixes)]
    return [plugin for plugin in found if plugin.config.get("enabled", True)]


def blogs(config: MkDocsConfig) -> list[Any]:
    return theme_plugins(config, "blog")


def tidy_up_at_exit(config: MkDocsConfig) -> None:
    """The blog plugin makes a temporary folder as it loads, and only a build removes it."""
    for blog in blogs(config):
        atexit.register(shutil.rmtree, blog.temp_dir, ignore_errors=True)


def on_each_post(blog: Any, change: Callable[[Post], None]) -> None:
    """Have `change` see each post before the blog plugin sorts it into lists. No event does."""

    def resolve(*arguments: Any) -> Post:  # MaterialX gives one more than Material.
        post = type(blog)._resolve_post(blog, *arguments)
        change(post)
        return post

    blog._resolve_post = resolve


def write_page(page: Page, config: MkDocsConfig, files: Files, nav: Navigation, env: Any) -> None:
    """Fill the page's template and write it, as a build does."""
    pages = files.documentation_pages(inclusion=InclusionLevel.is_in_serve)
    is_draft = page.file.inclusion.is_excluded()
    build_module._build_page(page, config, pages, nav, env, excluded=is_draft)


def search_plugin(config: MkDocsConfig) -> Any:
    """Material's, if the site has it. MaterialX's keeps its index elsewhere, and is left alone."""
    search: Any = config.plugins.get("material/search")
    return search if search and search.config.enabled else None


def has_unknown_plugins(config: MkDocsConfig) -> bool:
    """Whether the site has a plugin or hook whose ways we do not know."""
    return not all(type(p).__module__.startswith(_KNOWN_PLUGINS) for p in config.plugins.values())
