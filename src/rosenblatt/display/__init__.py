"""Documents, and how they are drawn as text, Markdown, LaTeX and HTML."""
