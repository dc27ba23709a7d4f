"""HTML and notebooks as Markdown, which is what their chunks are cut from."""
