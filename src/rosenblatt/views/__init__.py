"""What people look at: terminal text, Markdown, HTML pages and figures, in English and Korean."""
