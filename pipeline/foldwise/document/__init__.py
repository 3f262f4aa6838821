"""A report as plain values, and its writers: HTML, LaTeX, Markdown and CSV."""
