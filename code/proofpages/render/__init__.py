"""A post and its run become Markdown and assets, for any host to publish."""
