"""What other sites read of a page: Open Graph tags for link previews, and Google Scholar's."""

import html
from urllib.parse import urljoin

from jinja2 import Environment

from proofpages.site.host import BasePlugin, Files, MkDocsConfig, Page, Post
from proofpages.site.theme.assets import add_to_head
from proofpages.site.theme.pages import Data, data, once_pages_are_read, read_pages, title_of
from proofpages.site.theme.portable import opening_of
from proofpages.site.theme.posts import address_of


class Previews(BasePlugin):
    @once_pages_are_read
    def on_env(self, env: Environment, /, *, config: MkDocsConfig, files: Files) -> None:
        # The posts that are summed up by their first words.
        self.by_opening: set[str] = set()
        for page in read_pages(files):
            pp = data(page)
            untitled_home = page.is_homepage and "title" not in page.meta
            pp["title"] = config.site_name if untitled_home else title_of(page)
            if title_of(page) == config.site_name:
                page.meta.setdefault("template", "proofpages/titled.html")
            given = page.meta.get("description") or page.meta.get("subtitle")
            pp["summary"] = str(given or config.site_description or "")
            if isinstance(page, Post):
                pp["scholar"] = _scholar(page, config)
                page.meta.setdefault("description", pp["summary"])
                if not given:
                    self.by_opening.add(page.file.src_uri)
            self.reread(page, config, files)

    def reread(self, page: Page, config: MkDocsConfig, files: Files) -> None:
        """Note what depends on the page's text."""
        pp = data(page)
        if page.file.src_uri in self.by_opening:
            summary = opening_of(page.content or "") or config.site_description or ""
            pp["summary"] = page.meta["description"] = summary
        pp["preview"] = _open_graph(page, config, files)

    def on_post_page(self, output: str, /, *, page: Page, config: MkDocsConfig) -> str:
        # Material's social plugin, or the site's own template, may have written these already.
        head = output[: output.find("</head>")]
        pp = data(page)
        tags = [] if "og:title" in head else [*pp.get("preview", ())]
        tags += [] if "citation_title" in head else pp.get("scholar", ())
        written = (
            f'<meta {t["by"]}="{t["key"]}" content="{html.escape(t["value"])}">' for t in tags
        )
        return add_to_head(output, "\n".join(written))


def _open_graph(page: Page, config: MkDocsConfig, files: Files) -> list[Data]:
    pp = data(page)
    image = (
        pp.get("image")
        or address_of(page, "thumbnail", files)
        or pp.get("project", {}).get("thumbnail")
        or pp.get("member", {}).get("avatar")
    )
    image = urljoin(config.site_url, image) if image and config.site_url else ""
    graph = [
        ("og:type", "article" if isinstance(page, Post) else "website"),
        ("og:title", pp["title"]),
        ("og:description", pp["summary"]),
        ("og:site_name", config.site_name),
        ("og:url", page.canonical_url),
        ("og:image", image),
    ]
    if isinstance(page, Post):
        graph.append(("article:published_time", pp["date"]["iso"]))
        graph += [("article:tag", tag) for tag in pp["keywords"]]
    card = [("twitter:card", "summary_large_image" if image else "summary")]
    return _tags("property", graph) + _tags("name", card)


def _scholar(post: Post, config: MkDocsConfig) -> list[Data]:
    pp = data(post)
    tags = [
        ("citation_title", pp["title"]),
        *(("citation_author", author["name"]) for author in pp["authors"]),
        ("citation_publication_date", pp["date"]["day"].replace("-", "/")),
        ("citation_publisher", config.site_name),
        ("citation_doi", pp["doi"]),
        ("citation_fulltext_html_url", post.canonical_url),
        ("citation_keywords", "; ".join(pp["keywords"])),
        ("citation_language", config.theme["language"]),
    ]
    # Scholar skips a page that names no author.
    if not pp["authors"]:
        tags.insert(1, ("citation_author", config.site_author or config.site_name))
    return _tags("name", tags)


def _tags(attribute: str, pairs: list) -> list[Data]:
    return [{"by": attribute, "key": key, "value": value} for key, value in pairs if value]
