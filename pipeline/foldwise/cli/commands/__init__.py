"""One module for each `foldwise NAME` command. Its docstring is its help."""

COMMANDS = ("cache", "compare", "datasets", "metrics", "models", "predict", "report", "sync", "ui")
