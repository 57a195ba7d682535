"""Gives each tag and project one list.

Material addresses a list by its name less case and signs. So "Deep Learning" and "deep learning"
must be one topic, and "C++" and "C#" need addresses that tell them apart.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any

from proofpages.posts.post import Post
from proofpages.site import host
from proofpages.site.host import Files, MkDocsConfig, Page

_SIGNS = {"+": "plus", "#": "sharp", ".": "dot", "&": "and", "*": "star", "/": "slash", "@": "at"}


class Slugs:
    """Stands in for a site's slug function, and departs from it only for a slug that is taken."""

    def __init__(self, usual: Callable[[str, str], str], separator: str) -> None:
        self.usual: Callable[[str, str], str] = usual.usual if isinstance(usual, Slugs) else usual
        self.separator = separator
        # For each topic: its first spelling, and the words that its slug is made from.
        self.topics: dict[tuple[str, str], tuple[str, str]] = {}
        self.taken = {""}
        # Each name comes up once for every post that has it.
        self._topic = cache(self._find_topic)

    def learn(self, names: Iterable[str]) -> None:
        """Names without signs get their slugs first, and then the others in the order given."""
        for name in sorted(dict.fromkeys(names), key=lambda name: _in_words(name) != name):
            self._topic(name)

    def spelling(self, name: str) -> str:
        """Returns the one spelling under which this name is listed."""
        return self._topic(name)[0]

    def words(self, name: str) -> str:
        """Returns a name from which the site's own function makes this topic's slug."""
        return self._topic(name)[1]

    def __call__(self, name: str, separator: str) -> str:
        return self.usual(self.words(name), separator)

    def _slug(self, words: str) -> str:
        return self.usual(words, self.separator).casefold()

    def _find_topic(self, name: str) -> tuple[str, str]:
        loosely = re.sub(r"[\s-]+", " ", unicodedata.normalize("NFC", name).casefold())
        key = (self._slug(name), loosely)
        if key not in self.topics:
            spelt = _in_words(name)
            # Not without end, in case the site's function ignores the number too.
            numbered = (f"{spelt} {n}" for n in range(2, len(self.taken) + 3))
            choices = (words for group in ([name, spelt], numbered) for words in group)
            words = next((each for each in choices if self._slug(each) not in self.taken), name)
            self.topics[key] = (name, words)
            self.taken.add(self._slug(words))
        return self.topics[key]


def _in_words(name: str) -> str:
    """Spells out signs, so that C++ becomes "C plus plus"."""

    def spoken(sign: re.Match[str]) -> str:
        return f" {_SIGNS.get(sign[0]) or unicodedata.name(sign[0], '').lower()} "

    return " ".join(re.sub(r"[^\w\s-]", spoken, name).split())


class Topics(host.BasePlugin):
    def __init__(self) -> None:
        self.tags: list[tuple[Any, Slugs]] = []
        self.projects: list[Slugs] = []

    def learn(self, posts: Iterable[Post], config: MkDocsConfig) -> None:
        """Call before the blog plugin makes its lists."""
        self.tags, self.projects = [], []
        # The oldest first, so that a new post or a draft moves no list.
        posts = sorted(posts, key=lambda post: (post.draft, post.created, post.uri))
        for settings in (plugin.config for plugin in host.blogs(config)):
            slugs = Slugs(settings.categories_slugify, settings.categories_slugify_separator)
            slugs.learn(name for p in posts if p.in_blog for name in _names(p.meta, "categories"))
            settings["categories_slugify"] = slugs
            self.projects.append(slugs)
        for post in posts if self.projects else ():
            # Under two spellings of one project, it would be listed twice.
            names = _names(post.meta, "categories") if post.in_blog else []
            once = {self.projects[0].spelling(name): name for name in names}
            if len(once) < len(names):
                post.front.set("categories", list(once.values()))
        for settings in (plugin.config for plugin in host.theme_plugins(config, "tags")):
            slugs = Slugs(settings.tags_slugify, settings.tags_slugify_separator)
            tags = [tag for post in posts for tag in _names(post.meta, settings.tags_name_property)]
            slugs.learn(level for tag in tags for level in _levels(tag, settings))
            settings["tags_slugify"] = slugs
            self.tags.append((settings, slugs))

    # After the meta plugin has added a folder's tags (50), before the tags plugin reads them (-50).
    @host.event_priority(-40)
    def on_page_markdown(
        self, markdown: str, /, *, page: Page, config: MkDocsConfig, files: Files
    ) -> None:
        page.meta.update(self._tags(page.meta, Slugs.spelling))

    def for_export(self, meta: dict[str, Any]) -> dict[str, Any]:
        """Returns a page's tags and projects under names that Material alone keeps apart."""
        renamed = self._tags(meta, Slugs.words)
        if self.projects and (names := _names(meta, "categories")):
            renamed["categories"] = list(dict.fromkeys(map(self.projects[0].words, names)))
        return renamed

    def _tags(self, meta: Mapping[str, Any], spell: Callable[[Slugs, str], str]) -> dict[str, Any]:
        changed = {}
        for settings, slugs in self.tags:
            typed, tags = _names(meta, settings.tags_name_property), []
            for tag in typed:
                levels = [spell(slugs, level) for level in _levels(tag, settings)]
                tags.append(settings.tags_hierarchy_separator.join(levels))
            if tags != typed:
                changed[settings.tags_name_property] = list(dict.fromkeys(tags))
        return changed


def _names(meta: Mapping[str, Any], key: str) -> list[str]:
    typed = meta.get(key)
    return [str(name) for name in typed] if isinstance(typed, list) else []


def _levels(tag: str, settings: Any) -> list[str]:
    return tag.split(settings.tags_hierarchy_separator) if settings.tags_hierarchy else [tag]
