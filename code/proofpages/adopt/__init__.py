"""Ways in: start a post, start a blog, move a blog in."""
