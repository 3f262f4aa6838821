"""The report of a study: its core sections, their order, and the files that it writes."""
