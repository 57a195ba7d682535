"""Turns a Jekyll Project Pages site into a new blog."""

from proofpages.adopt.jekyll.move import import_site

__all__ = ["import_site"]
