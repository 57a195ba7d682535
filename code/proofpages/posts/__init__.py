"""Markdown files, notebooks and percent scripts, all read into one `Post`."""
