"""The addresses in a downloaded notebook, which may be opened in any folder."""

import json
import mimetypes
from base64 import b64encode
from collections.abc import Callable
from functools import partial
from typing import Any
from urllib.parse import urljoin, urlsplit

from markdown_it.token import Token

from proofpages.posts.blocks import with_changes
from proofpages.posts.sentences import read_address
from proofpages.site.host import BasePlugin, File, Files, MkDocsConfig, Page
from proofpages.site.links import is_local, resolve, rewrite

_SIGNS_OF_LINKS = ("](", "]:", "src=", "href=")


class Downloads(BasePlugin):
    # By now the cells have run, so every file of the site has its address.
    def on_env(self, env: Any, /, *, config: MkDocsConfig, files: Files) -> None:
        for file in files.documentation_pages():
            if file.page:
                self.reread(file.page, config, files)

    def reread(self, page: Page, config: MkDocsConfig, files: Files) -> None:
        main: Any = config.plugins["proofpages"]
        article = main.build.articles.get(page.file.src_uri)
        if article and article.notebook and (download := files.src_uris.get(article.notebook)):
            notebook = article.assets[article.notebook]
            linked = with_lasting_links(notebook, page.file, files, config.site_url)
            download.content_bytes = article.assets[article.notebook] = linked


def with_lasting_links(notebook: bytes, page: File, files: Files, site_url: str | None) -> bytes:
    """Returns the notebook with its links leading to the published site.

    Where the site's address is not known, links become their words, and pictures are attached.
    """
    if not any(sign.encode() in notebook for sign in _SIGNS_OF_LINKS):
        return notebook
    document = json.loads(notebook)
    for cell in document["cells"]:
        may_link = any(sign in cell["source"] for sign in _SIGNS_OF_LINKS)
        if cell["cell_type"] != "markdown" or not may_link:
            continue
        if site_url:
            change = partial(_to_the_site, partial(_web_address, page, files, site_url))
        else:
            change = partial(_self_contained, partial(_file_at, page, files), cell)
        cell["source"] = with_changes(cell["source"], change)
    return json.dumps(document, indent=1).encode()


def _file_at(page: File, files: Files, address: str) -> File | None:
    """As in Markdown, an address is written from the source file. `/` is the top of the site."""
    return files.get_file_from_path(resolve(address, page.src_uri).lstrip("/"))


def _web_address(page: File, files: Files, site_url: str, address: str) -> str:
    if file := _file_at(page, files, address):
        tail = address[len(urlsplit(address).path) :]
        return urljoin(site_url, file.url) + tail
    return urljoin(urljoin(site_url, page.url), address)


def _local_address(token: Token) -> str:
    is_link = token.type in ("link", "picture", "definition")
    address = read_address(token.meta["target"]) if is_link else ""
    return address if is_local(address) else ""


def _readdressed(token: Token, typed: str, address: str) -> str:
    before, _, after = typed.rpartition(token.meta["target"])
    return f"{before}<{address}>{after}" if " " in address else before + address + after


def _to_the_site(web_address: Callable[[str], str], token: Token, typed: str) -> str:
    if token.type == "tag":
        return rewrite(typed, web_address)
    if address := _local_address(token):
        return _readdressed(token, typed, web_address(address))
    return typed


def _self_contained(
    file_at: Callable[[str], File | None], cell: dict[str, Any], token: Token, typed: str
) -> str:
    def attached(address: str) -> str:
        file = file_at(address)
        kind = mimetypes.guess_type(file.src_uri)[0] if file else None
        if not file or not kind or not kind.startswith("image/"):
            return address
        attachments = cell.setdefault("attachments", {})
        name = f"picture-{len(attachments) + 1}"
        attachments[name] = {kind: b64encode(file.content_bytes).decode()}
        return f"attachment:{name}"

    if token.type == "tag":
        return rewrite(typed, attached)
    if not (address := _local_address(token)):
        return typed
    if token.type == "link":
        return typed[1 : typed.rindex(f"]({token.meta['target']})")]
    return _readdressed(token, typed, attached(address))
