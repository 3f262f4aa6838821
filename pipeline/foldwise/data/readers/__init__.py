"""Files to tables. `files` finds the format, and each format has a module."""
